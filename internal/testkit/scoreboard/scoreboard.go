// Package scoreboard runs the stress harness on several locks and tabulates the results.
package scoreboard

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/threadcritical/threadcritical/stress"
)

// A Lock is one column of the table.
type Lock struct {
	Name      string
	New       func() sync.Locker
	Reentrant bool
}

// The locks that every Go program has.
var (
	SyncMutex   = Lock{Name: "sync.Mutex", New: func() sync.Locker { return new(sync.Mutex) }}
	SyncRWMutex = Lock{Name: "sync.RWMutex", New: func() sync.Locker { return new(sync.RWMutex) }}
	Channel     = Lock{Name: "channel", New: func() sync.Locker { return make(channelLock, 1) }}
)

type channelLock chan struct{}

func (l channelLock) Lock()   { l <- struct{}{} }
func (l channelLock) Unlock() { <-l }

// Run checks the locks of each lane in turn, for every promise whether they claim it or not, and the lanes side by side. The reports are
// in the order of the locks. If terminal is one, Run shows its progress there.
func Run(ctx context.Context, lanes [][]Lock, terminal io.Writer, options ...stress.Option) ([]stress.Report, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	status := newStatusLine(terminal, lanes)
	defer status.erase()
	reports := make([][]stress.Report, len(lanes))
	var running sync.WaitGroup
	for lane, locks := range lanes {
		running.Go(func() {
			for _, lock := range locks {
				own := []stress.Option{stress.SuspendSafe(), stress.Progress(func(s stress.Scenario) { status.show(lane, fmt.Sprint(lock.Name, ": ", s)) })}
				if lock.Reentrant {
					own = append(own, stress.Reentrant())
				}
				report, err := stress.Check(ctx, lock.Name, lock.New, slices.Concat(options, own)...)
				if err != nil {
					fail(fmt.Errorf("%s: %w", lock.Name, err))
					return
				}
				reports[lane] = append(reports[lane], report)
				status.finish(lane)
			}
		})
	}
	running.Wait()
	return slices.Concat(reports...), context.Cause(ctx)
}
