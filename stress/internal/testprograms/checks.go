package testprograms

// These programs act on something that they checked a moment too early.

import (
	"sync"
	"sync/atomic"
	"testing"
)

func lazyLoad(t testing.TB, fixed bool) {
	var mu sync.RWMutex
	cache, loads := map[string]int{}, 0
	get := func() {
		mu.RLock()
		_, ok := cache["k"]
		mu.RUnlock()
		if ok {
			return
		}
		mu.Lock()
		defer mu.Unlock()
		if _, ok := cache["k"]; !ok || !fixed {
			loads++
			cache["k"] = loads
		}
	}
	together(get, get)
	if loads != 1 {
		t.Errorf("loaded %d times", loads)
	}
}

func oneLineAdd(t testing.TB, fixed bool) {
	var count int32
	add := func() { atomic.StoreInt32(&count, atomic.LoadInt32(&count)+1) }
	if fixed {
		add = func() { atomic.AddInt32(&count, 1) }
	}
	together(add, add)
	if count != 2 {
		t.Errorf("the count is %d", count)
	}
}

func loadThenStore(t testing.TB, fixed bool) {
	var sessions sync.Map
	session := func() *int {
		s, ok := sessions.Load("user")
		if !ok && fixed {
			s, _ = sessions.LoadOrStore("user", new(int))
		} else if !ok {
			s = new(int)
			sessions.Store("user", s)
		}
		return s.(*int)
	}
	var a, b *int
	together(func() { a = session() }, func() { b = session() })
	if a != b {
		t.Error("one user has two sessions")
	}
}

func revivedReference(t testing.TB, fixed bool) {
	var references, frees atomic.Int32
	references.Store(1)
	release := func() {
		if references.Add(-1) == 0 {
			frees.Add(1)
		}
	}
	acquire := func() bool {
		for n := references.Load(); n > 0; n = references.Load() {
			if !fixed {
				references.Add(1)
				return true
			}
			if references.CompareAndSwap(n, n+1) {
				return true
			}
		}
		return false
	}
	together(release, func() {
		if acquire() {
			release()
		}
	})
	if n := frees.Load(); n != 1 {
		t.Errorf("freed %d times", n)
	}
}

// lateGrowth has its window open at every push, but it matters only at the one that fills the buffer.
func lateGrowth(t testing.TB, fixed bool) {
	const batch = 12
	var mu sync.Mutex
	var buffer []int
	flushed := 0
	full := make(chan struct{})
	push := func(item int) {
		mu.Lock()
		buffer = append(buffer, item)
		n := len(buffer)
		mu.Unlock()
		if item == batch {
			close(full)
		}
		mu.Lock()
		defer mu.Unlock()
		if fixed {
			n = len(buffer)
		}
		if n >= batch {
			flushed, buffer = flushed+n, nil
		}
	}
	together(func() {
		for item := range batch {
			push(item + 1)
		}
	}, func() {
		<-full
		mu.Lock()
		defer mu.Unlock()
		buffer = append(buffer, 0)
	})
	if flushed+len(buffer) != batch+1 {
		t.Error("lost an item")
	}
}

// A freeList is a Treiber stack of slots. Its head holds a slot in the low byte and, with the fix, a count above that.
type freeList struct {
	head  atomic.Uint32
	next  [4]atomic.Uint32
	stamp uint32
}

func (l *freeList) swap(old, slot uint32) bool {
	return l.head.CompareAndSwap(old, old&^0xff+l.stamp|slot)
}

func (l *freeList) get() uint32 {
	for {
		old := l.head.Load()
		if slot := old & 0xff; slot == 0 || l.swap(old, l.next[slot].Load()) {
			return slot
		}
	}
}

func (l *freeList) put(slot uint32) {
	for {
		old := l.head.Load()
		if l.next[slot].Store(old & 0xff); l.swap(old, slot) {
			return
		}
	}
}

func aba(t testing.TB, fixed bool) {
	var l freeList
	if fixed {
		l.stamp = 1 << 8
	}
	for slot := range uint32(3) {
		l.put(slot + 1)
	}
	var a, b uint32
	together(func() { a = l.get() }, func() {
		first := l.get()
		b = l.get()
		l.put(first)
	})
	if c := l.get(); a == b || c == a || c == b {
		t.Error("a slot was handed out twice")
	}
}

func doubleClose(_ testing.TB, fixed bool) {
	done := make(chan struct{})
	shut := func() {
		select {
		case <-done:
		default:
			close(done)
		}
	}
	if fixed {
		shut = sync.OnceFunc(shut)
	}
	together(shut, shut)
}

func sendOnClosed(_ testing.TB, fixed bool) {
	var mu sync.Mutex
	events, closed := make(chan int, 1), false
	together(func() {
		mu.Lock()
		open := !closed
		if fixed {
			defer mu.Unlock()
		} else {
			mu.Unlock()
		}
		if open {
			events <- 1
		}
	}, func() {
		mu.Lock()
		defer mu.Unlock()
		closed = true
		close(events)
	})
}
