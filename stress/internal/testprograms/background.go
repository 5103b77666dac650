package testprograms

// These programs have their windows in goroutines that they start for themselves.

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A watcher runs until it is stopped. Without the fix, it misses a stop that comes as it starts.
type watcher struct {
	mu      sync.Mutex
	stopped bool
	cancel  context.CancelFunc
}

func (w *watcher) run(fixed bool) {
	w.mu.Lock()
	stopped := w.stopped
	w.mu.Unlock()
	if stopped {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	w.mu.Lock()
	if w.cancel = cancel; fixed && w.stopped {
		cancel()
	}
	w.mu.Unlock()
	<-ctx.Done()
}

func (w *watcher) stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stopped = true; w.cancel != nil {
		w.cancel()
	}
}

func lostCancel(_ testing.TB, fixed bool) {
	var w watcher
	started := make(chan struct{})
	go func() {
		close(started)
		w.run(fixed)
	}()
	<-started
	w.stop()
}

// An executor has a worker only while it has tasks.
type executor struct {
	mu      sync.Mutex
	tasks   []func()
	running bool
	fixed   bool
}

func (e *executor) submit(task func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.tasks = append(e.tasks, task); !e.running {
		e.running = true
		go e.work()
	}
}

func (e *executor) work() {
	for task := e.take(); task != nil; task = e.take() {
		task()
	}
	if !e.fixed {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.running = false
	}
}

func (e *executor) take() (task func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(e.tasks) > 0 {
		task, e.tasks = e.tasks[0], e.tasks[1:]
	} else if e.fixed {
		e.running = false
	}
	return task
}

func retiringWorker(_ testing.TB, fixed bool) {
	e := executor{fixed: fixed}
	for range 2 {
		done := make(chan struct{})
		e.submit(func() { close(done) })
		<-done
	}
}

func unflushedClose(t testing.TB, fixed bool) {
	var written atomic.Int32
	lines, ended := make(chan string), make(chan struct{})
	closing := make(chan struct{})
	go func() {
		if !fixed {
			<-closing
			close(ended)
		}
	}()
	go func() {
		for range lines {
			written.Add(1)
		}
		if fixed {
			close(ended)
		}
	}()
	lines <- "last words"
	close(lines)
	close(closing)
	<-ended
	if n := written.Load(); n != 1 {
		t.Errorf("wrote %d of 1 lines", n)
	}
}

// A mirror copies its source in the background whenever that changes.
type mirror struct {
	source    atomic.Int32
	mu        sync.Mutex
	copy      int32
	refreshes sync.WaitGroup
	fixed     bool
}

func (m *mirror) set(version int32) {
	m.source.Store(version)
	read := make(chan struct{})
	m.refreshes.Go(func() {
		version := m.source.Load()
		close(read)
		m.mu.Lock()
		defer m.mu.Unlock()
		if !m.fixed || version > m.copy {
			m.copy = version
		}
	})
	<-read
}

func staleRefresh(t testing.TB, fixed bool) {
	m := mirror{fixed: fixed}
	m.set(1)
	m.set(2)
	m.refreshes.Wait()
	if m.copy != 2 {
		t.Errorf("the copy is stale, at version %d", m.copy)
	}
}

// abandonedReply goes wrong only if its timer fires, which it hardly ever does.
func abandonedReply(_ testing.TB, fixed bool) {
	reply := make(chan int)
	if fixed {
		reply = make(chan int, 1)
	}
	go func() { reply <- 1 }()
	select {
	case <-reply:
	case <-time.After(5 * time.Millisecond):
	}
}
