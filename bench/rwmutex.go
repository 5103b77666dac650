package main

import (
	"fmt"
	"sync"
	"time"

	"github.com/puzpuzpuz/xsync/v4"
	"golang.org/x/sync/semaphore"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/bench/internal/measure"
)

// allReaders is the weight that a writer takes from a semaphore, where a reader takes 1.
const allReaders = 1 << 30

// A table is the data under a reader-writer lock. A nil one makes the section empty.
type table map[uint64]uint64

const tableKeys = 1024

func (t table) read(key uint64) {
	if t != nil {
		must(t[key] == key)
	}
}

func (t table) write(key uint64) {
	if t != nil {
		t[key] = key
	}
}

// An rwKind is a sort of reader-writer lock. Its guard puts a new lock around a table. Whole
// operations are called indirectly, and not the locks, since no one interface fits them all.
type rwKind struct {
	name  string
	guard func(table) (read, write func(key uint64))
}

var (
	rwMutex = rwKind{"RWMutex", func(t table) (read, write func(uint64)) {
		l := alone[threadcritical.RWMutex]()
		return func(key uint64) { l.RLock(); t.read(key); l.RUnlock() },
			func(key uint64) { l.Lock(); t.write(key); l.Unlock() }
	}}
	syncRWMutex = rwKind{"sync.RWMutex", func(t table) (read, write func(uint64)) {
		l := alone[sync.RWMutex]()
		return func(key uint64) { l.RLock(); t.read(key); l.RUnlock() },
			func(key uint64) { l.Lock(); t.write(key); l.Unlock() }
	}}
	rbMutex = rwKind{"xsync.RBMutex", func(t table) (read, write func(uint64)) {
		l := xsync.NewRBMutex()
		return func(key uint64) { token := l.RLock(); t.read(key); l.RUnlock(token) },
			func(key uint64) { l.Lock(); t.write(key); l.Unlock() }
	}}
	rwMutexByContext = rwKind{"RWMutex.RLockContext", func(t table) (read, write func(uint64)) {
		l := alone[threadcritical.RWMutex]()
		return func(key uint64) { must(l.RLockContext(live) == nil); t.read(key); l.RUnlock() },
			func(key uint64) { must(l.LockContext(live) == nil); t.write(key); l.Unlock() }
	}}
	rwSemaphore = rwKind{"semaphore", func(t table) (read, write func(uint64)) {
		l := semaphore.NewWeighted(allReaders)
		return func(key uint64) { must(l.Acquire(live, 1) == nil); t.read(key); l.Release(1) },
			func(key uint64) { must(l.Acquire(live, allReaders) == nil); t.write(key); l.Release(allReaders) }
	}}
)

// An rwCell is goroutines that read and write under one lock.
type rwCell struct {
	procs, goroutines int
	writes            uint64 // In 1,000 operations.
	section           string
}

const emptySection, mapSection = "empty", "map"

func (c rwCell) on(kinds ...rwKind) []measure.Contender {
	var contenders []measure.Contender
	for _, k := range kinds {
		contenders = append(contenders, measure.Contender{Name: k.name, Run: func(d time.Duration) measure.Sample {
			var t table
			if c.section == mapSection {
				t = table{}
				for key := range uint64(tableKeys) {
					t.write(key)
				}
			}
			read, write := k.guard(t)
			threshold := c.writes << 32 / 1000
			return measure.Crowd{Size: c.goroutines, Brief: true}.Run(d, func(m *measure.Member, n int) {
				for range n {
					if random := m.Random(); random>>32 < threshold {
						write(random >> 22 % tableKeys)
					} else {
						read(random >> 22 % tableKeys)
					}
				}
			})
		}})
	}
	return contenders
}

func rwCases() []measure.Case {
	var cases []measure.Case
	add := func(group string, ours rwKind, peers []rwKind, cells ...rwCell) {
		for _, c := range cells {
			name := fmt.Sprintf("P=%d G=%d writes=%d/1000 %s", c.procs, c.goroutines, c.writes, c.section)
			cases = append(cases, measure.Case{Group: group, Name: name, Procs: c.procs, Ours: c.on(ours), Peers: c.on(peers...)})
		}
	}
	peers := []rwKind{syncRWMutex, rbMutex}
	add("rw-readers", rwMutex, peers,
		rwCell{2, 2, 0, emptySection}, rwCell{2, 2, 1, mapSection}, rwCell{2, 8, 1, emptySection},
		rwCell{2, 8, 0, mapSection}, rwCell{8, 1000, 0, emptySection}, rwCell{8, 1000, 1, mapSection})
	add("rw-mixed", rwMutex, peers,
		rwCell{2, 1, 0, mapSection}, rwCell{2, 1, 100, emptySection},
		rwCell{2, 2, 10, emptySection}, rwCell{2, 2, 500, mapSection},
		rwCell{2, 8, 10, mapSection}, rwCell{2, 8, 100, emptySection}, rwCell{2, 8, 1000, mapSection},
		rwCell{2, 1000, 10, emptySection}, rwCell{8, 1000, 100, mapSection}, rwCell{2, 1000, 1000, emptySection})
	add("rw-context", rwMutexByContext, []rwKind{rwSemaphore}, rwCell{2, 8, 0, emptySection}, rwCell{2, 8, 10, mapSection})
	return append(cases, measure.Case{
		Group: "pile-up", Name: "10000 readers", Procs: 2,
		Ours:  readersPileUp("RWMutex", 10000, func() rwLocker { return alone[threadcritical.RWMutex]() }),
		Peers: readersPileUp("sync.RWMutex", 10000, func() rwLocker { return alone[sync.RWMutex]() }),
	})
}

type rwLocker interface {
	sync.Locker
	RLocker() sync.Locker
}

// readersPileUp queues n readers behind a writer, and lets them in.
func readersPileUp(name string, n int, newLock func() rwLocker) []measure.Contender {
	return []measure.Contender{{Name: name, Run: func(d time.Duration) measure.Sample {
		return pileUpBehind(n, d, func() (holder, waiter sync.Locker) {
			l := newLock()
			return l, l.RLocker()
		})
	}}}
}
