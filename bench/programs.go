package main

import (
	"fmt"
	"time"

	"github.com/threadcritical/threadcritical/bench/internal/measure"
	"github.com/threadcritical/threadcritical/bench/internal/programs"
	withsync "github.com/threadcritical/threadcritical/bench/internal/programs/withsync"
)

// A program sets itself up, and returns its handler.
type program func() func(random uint64)

// programCases take a whole request as the wait, since a clock around each Lock would change the program.
func programCases() []measure.Case {
	var cases []measure.Case
	add := func(group, name string, ours, theirs program, moreCrowds ...[2]int) {
		for _, crowd := range append([][2]int{{2, 8}, {8, 1000}}, moreCrowds...) {
			procs, goroutines := crowd[0], crowd[1]
			on := func(locks string, start program) []measure.Contender {
				return []measure.Contender{{Name: locks, Run: func(d time.Duration) measure.Sample {
					return measure.Crowd{Size: goroutines, Brief: true}.Serve(d, start())
				}}}
			}
			cases = append(cases, measure.Case{
				Group: group, Name: fmt.Sprintf("P=%d G=%d %s", procs, goroutines, name), Procs: procs,
				Ours: on("threadcritical", ours), Peers: on("sync", theirs),
			})
		}
	}
	add("program", "sharded counters", programs.ShardedCounters, withsync.ShardedCounters, [2]int{8, 8})
	add("program", "sharded map", programs.ShardedMap, withsync.ShardedMap)
	add("program", "read-mostly cache", programs.ReadMostlyCache, withsync.ReadMostlyCache)
	add("program", "LRU cache", programs.LRUCache, withsync.LRUCache)
	add("program", "logger", programs.Logger, withsync.Logger)
	add("program", "work queue", programs.WorkQueue, withsync.WorkQueue)
	add("held-out", "connection pool", programs.ConnectionPool, withsync.ConnectionPool)
	add("held-out", "message broker", programs.Broker, withsync.Broker)
	return cases
}
