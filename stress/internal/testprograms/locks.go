package testprograms

// These programs misuse locks and waits, or build their own.

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
)

// lockBoth takes two of the locks, in the order given or, with the fix, in the order of their indexes.
func lockBoth(locks []sync.Mutex, first, second int, fixed bool) func() {
	if fixed && first > second {
		first, second = second, first
	}
	return func() {
		locks[first].Lock()
		defer locks[first].Unlock()
		locks[second].Lock()
		defer locks[second].Unlock()
	}
}

func lockOrder(_ testing.TB, fixed bool) {
	locks := make([]sync.Mutex, 2)
	together(lockBoth(locks, 0, 1, fixed), lockBoth(locks, 1, 0, fixed))
}

func recursiveReadLock(_ testing.TB, fixed bool) {
	var mu sync.RWMutex
	value := 0
	get := func() int {
		mu.RLock()
		defer mu.RUnlock()
		return value
	}
	double := func() int {
		mu.RLock()
		defer mu.RUnlock()
		if fixed {
			return 2 * value
		}
		return 2 * get()
	}
	together(func() { double() }, func() {
		mu.Lock()
		defer mu.Unlock()
		value++
	})
}

// A keyedMutex drops the lock of a key that nobody uses. Without the fix, a waiter does not count as a user.
type keyedMutex struct {
	mu      sync.Mutex
	entries map[string]*keyEntry
	fixed   bool
}

type keyEntry struct {
	sync.Mutex
	users int
}

func (k *keyedMutex) lock(key string) (unlock func()) {
	k.mu.Lock()
	entry := k.entries[key]
	if entry == nil {
		entry = &keyEntry{}
		k.entries[key] = entry
	}
	if k.fixed || entry.users == 0 {
		entry.users++
	}
	k.mu.Unlock()
	entry.Lock()
	return func() {
		k.mu.Lock()
		if entry.users--; entry.users <= 0 {
			delete(k.entries, key)
		}
		k.mu.Unlock()
		entry.Unlock()
	}
}

func keyedLock(t testing.TB, fixed bool) {
	k := keyedMutex{entries: map[string]*keyEntry{}, fixed: fixed}
	var balance atomic.Int32
	deposit := func() {
		defer k.lock("account")()
		balance.Store(balance.Load() + 1)
	}
	unlock := k.lock("account")
	together(deposit, func() {
		unlock()
		deposit()
	})
	if n := balance.Load(); n != 2 {
		t.Errorf("the balance is %d", n)
	}
}

// A semaphore grants units to its waiters in order.
type semaphore struct {
	mu          sync.Mutex
	size, taken int
	waiters     []*request
	fixed       bool
}

type request struct {
	units   int
	granted chan struct{}
}

func (s *semaphore) acquire(ctx context.Context, units int) bool {
	r := &request{units, make(chan struct{})}
	s.mu.Lock()
	s.waiters = append(s.waiters, r)
	s.grant()
	s.mu.Unlock()
	select {
	case <-r.granted:
		return true
	default:
	}
	select {
	case <-r.granted:
		return true
	case <-ctx.Done():
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.Index(s.waiters, r); i >= 0 {
		s.waiters = slices.Delete(s.waiters, i, i+1)
	} else if s.fixed { // The grant came in the meantime.
		s.taken -= units
	}
	s.grant()
	return false
}

func (s *semaphore) release(units int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.taken -= units
	s.grant()
}

func (s *semaphore) grant() {
	for len(s.waiters) > 0 && s.taken+s.waiters[0].units <= s.size {
		s.taken += s.waiters[0].units
		close(s.waiters[0].granted)
		s.waiters = s.waiters[1:]
	}
}

func weightedSemaphore(t testing.TB, fixed bool) {
	s := semaphore{size: 3, fixed: fixed}
	s.acquire(t.Context(), 2)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	together(func() { s.release(2) }, func() {
		if s.acquire(ctx, 2) {
			s.release(2)
		}
	})
	if s.taken != 0 {
		t.Errorf("%d units are still taken", s.taken)
	}
}

func lostSignal(_ testing.TB, fixed bool) {
	var mu sync.Mutex
	var ready atomic.Bool
	changed := sync.NewCond(&mu)
	together(func() {
		mu.Lock()
		defer mu.Unlock()
		for !ready.Load() {
			changed.Wait()
		}
	}, func() {
		if fixed {
			mu.Lock()
			defer mu.Unlock()
		}
		ready.Store(true)
		changed.Broadcast()
	})
}

// stolenWake has its window inside Cond.Wait, between the wake and the lock.
func stolenWake(t testing.TB, fixed bool) {
	var mu sync.Mutex
	items := 0
	changed := sync.NewCond(&mu)
	waiting, added := make(chan struct{}), make(chan struct{})
	put := func() {
		mu.Lock()
		defer mu.Unlock()
		items++
		changed.Signal()
	}
	together(func() {
		mu.Lock()
		defer mu.Unlock()
		close(waiting)
		changed.Wait()
		for fixed && items == 0 {
			changed.Wait()
		}
		if items--; items < 0 {
			t.Error("took from an empty queue")
		}
	}, func() {
		<-waiting
		close(added)
		put()
	}, func() {
		<-added
		mu.Lock()
		borrowed := min(items, 1)
		items -= borrowed
		mu.Unlock()
		if borrowed > 0 {
			put()
		}
	})
}

func waitGroupReuse(_ testing.TB, fixed bool) {
	var batch sync.WaitGroup
	waited := make(chan struct{})
	batch.Add(1)
	together(func() {
		batch.Done()
		if fixed {
			<-waited
		}
		batch.Add(1)
		batch.Done()
	}, func() {
		batch.Wait()
		close(waited)
	})
}
