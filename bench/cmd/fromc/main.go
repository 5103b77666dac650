//go:build native

// Command fromc times the global section with package cabi linked, beside native
// locks, and prints the rows as JSON for the bench command. It is a program of its
// own because linking cabi changes the global section for the whole process.
package main

/*
#cgo CXXFLAGS: -std=c++17
#cgo LDFLAGS: -lnsync_cpp
#cgo pkg-config: absl_synchronization

#include "crowd.h"
*/
import "C"

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"time"

	"github.com/threadcritical/threadcritical/bench/internal/measure"
	"github.com/threadcritical/threadcritical/critical"
	_ "github.com/threadcritical/threadcritical/critical/cabi"
)

func main() {
	plan := measure.PlanFlags()
	flag.Parse()
	out := json.NewEncoder(os.Stdout)
	if err := plan.Run(cases(), func(r measure.Row) error { return out.Encode(r) }); err != nil {
		log.Fatal(err)
	}
}

type shape struct {
	threads         int
	inside, outside time.Duration
}

func cases() []measure.Case {
	alone := shape{threads: 1}
	all := []measure.Case{{
		Group: "cabi", Name: "from C, uncontended",
		Ours:  []measure.Contender{alone.on("threadcritical_enter", C.SECTION)},
		Peers: []measure.Contender{alone.on("recursive pthread mutex", C.GLIBC_RECURSIVE)},
	}, {
		Group: "cabi", Name: "from Go, uncontended",
		Ours: []measure.Contender{measure.Loop("critical.Enter", func(n int) {
			for range n {
				critical.Enter()
				critical.Leave()
			}
		})},
		Peers: []measure.Contender{measure.Loop("recursive pthread mutex through cgo", func(n int) {
			for range n {
				runtime.LockOSThread() // That mutex belongs to a thread too.
				C.lock_recursive()
				C.unlock_recursive()
				runtime.UnlockOSThread()
			}
		})},
	}}
	for _, threads := range []int{1, 2, 8, 64} {
		for _, s := range []shape{{}, {0, 50, 50}, {0, 1000, 1000}, {0, 20000, 20000}} {
			s.threads = threads
			all = append(all, measure.Case{
				Group: "C threads", Name: fmt.Sprintf("T=%d in=%v out=%v", threads, s.inside, s.outside),
				Ours:  []measure.Contender{s.on("threadcritical_enter", C.SECTION)},
				Peers: []measure.Contender{s.on("glibc", C.GLIBC), s.on("nsync", C.NSYNC), s.on("Abseil", C.ABSEIL)},
			})
		}
	}
	return all
}

func (s shape) on(name string, kind C.lock_kind) measure.Contender {
	return measure.Contender{Name: name, Run: func(d time.Duration) measure.Sample {
		timed := make([]C.int64_t, 1<<18)
		var pinner runtime.Pinner
		pinner.Pin(&timed[0])
		defer pinner.Unpin()
		crowd := C.crowd{
			threads: C.int(s.threads), inside: C.int(measure.WorkOf(s.inside)), outside: C.int(measure.WorkOf(s.outside)),
			time_every: 1, duration: C.int64_t(d),
			waits: &timed[0], max_waits: C.int64_t(len(timed)),
		}
		if measure.Brief(s.inside + s.outside) {
			crowd.time_every = 251
		}
		sample := measure.Timed(func() int {
			C.run_crowd(kind, &crowd)
			return int(crowd.ops)
		})
		var waits measure.Waits
		for _, wait := range timed[:min(int(crowd.timed), len(timed))] {
			waits.Add(time.Duration(wait), 1)
		}
		return waits.Into(sample)
	}}
}
