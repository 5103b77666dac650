// Command stresstable runs the stress harness on our locks and their peers, and prints
// the results as a Markdown table. With -tags native it adds the C library's mutex,
// nsync and Abseil, which need cgo and Debian's libnsync-dev and libabsl-dev.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"sync"
	"time"

	"github.com/sasha-s/go-deadlock"
	"golang.org/x/sync/semaphore"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/internal/testkit/scoreboard"
	"github.com/threadcritical/threadcritical/stress"
)

type weighted struct{ *semaphore.Weighted }

func (w weighted) Lock()                                 { _ = w.LockContext(context.Background()) }
func (w weighted) TryLock() bool                         { return w.TryAcquire(1) }
func (w weighted) LockContext(ctx context.Context) error { return w.Acquire(ctx, 1) }
func (w weighted) Unlock()                               { w.Release(1) }

var goLocks = []scoreboard.Lock{
	{Name: "Mutex", New: func() sync.Locker { return new(threadcritical.Mutex) }},
	{Name: "RWMutex", New: func() sync.Locker { return new(threadcritical.RWMutex) }},
	scoreboard.SyncMutex,
	scoreboard.SyncRWMutex,
	scoreboard.Channel,
	{Name: "x/sync/semaphore", New: func() sync.Locker { return weighted{semaphore.NewWeighted(1)} }},
	{Name: "go-deadlock", New: func() sync.Locker { return new(deadlock.Mutex) }},
}

func main() {
	log.SetFlags(0)
	duration := flag.Duration("duration", 10*time.Second, "`time` spent probing each lock")
	flag.Parse()
	if err := run(*duration); err != nil {
		log.Fatal(err)
	}
}

func run(duration time.Duration) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	oneLane := [][]scoreboard.Lock{slices.Concat(goLocks, nativeLocks)}
	reports, err := scoreboard.Run(ctx, oneLane, os.Stderr, stress.Duration(duration))
	if err != nil {
		return err
	}
	_, err = fmt.Print(scoreboard.Markdown(reports))
	return err
}
