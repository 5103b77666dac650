package testlocks

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/threadcritical/threadcritical/futex"
)

// countsQueuedReaders counts a reader before it is let in, so a writer that overtakes that reader waits for ever.
type countsQueuedReaders struct {
	monitor
	readers int
	writer  bool
}

func (l *countsQueuedReaders) RUnlock() { l.update(func() { l.readers-- }) }
func (l *countsQueuedReaders) Unlock()  { l.update(func() { l.writer = false }) }

func (l *countsQueuedReaders) RLock() {
	l.update(func() {
		for l.readers++; l.writer; {
			l.changed.Wait()
		}
	})
}

func (l *countsQueuedReaders) Lock() {
	l.update(func() {
		for l.writer {
			l.changed.Wait()
		}
		for l.writer = true; l.readers > 0; {
			l.changed.Wait()
		}
	})
}

// leavesReadersWaiting's writer does not wake the readers that it kept out when it gives up.
type leavesReadersWaiting struct{ writersFirst }

func (l *leavesReadersWaiting) LockContext(ctx context.Context) error { return l.lock(ctx) }

// tornReader looks for a writer, and then counts itself in.
type tornReader struct{ sharedWord }

func (l *tornReader) RLock() {
	for l.word.Load()&writerBit != 0 {
		runtime.Gosched()
	}
	l.word.Add(1)
}

func (l *tornReader) Unlock() { l.word.And(^writerBit) }

// blockingTryRLock looks for a writer, and then waits for any that has come since.
type blockingTryRLock struct{ sharedWord }

func (l *blockingTryRLock) TryRLock() bool {
	if l.word.Load()&writerBit != 0 {
		return false
	}
	l.RLock()
	return true
}

// wakesOneReader wakes one reader when a writer leaves, and the rest only when that one does.
type wakesOneReader struct {
	sharedWord
	turns atomic.Uint32
}

func (l *wakesOneReader) RLock() {
	for seen := l.turns.Load(); !l.TryRLock(); seen = l.turns.Load() {
		futex.Wait(&l.turns, seen)
	}
}

func (l *wakesOneReader) Unlock() {
	l.sharedWord.Unlock()
	l.turns.Add(1)
	futex.Wake(&l.turns, 1)
}

func (l *wakesOneReader) RUnlock() {
	l.sharedWord.RUnlock()
	l.turns.Add(1)
	futex.WakeAll(&l.turns)
}

// lateChannel's reader fetches the channel that Unlock closes only after it has found the lock held.
type lateChannel struct {
	sharedWord
	mu       sync.Mutex
	unlocked chan struct{}
}

func (l *lateChannel) RLock() {
	for !l.TryRLock() {
		l.mu.Lock()
		if l.unlocked == nil {
			l.unlocked = make(chan struct{})
		}
		unlocked := l.unlocked
		l.mu.Unlock()
		<-unlocked
	}
}

func (l *lateChannel) Unlock() {
	l.sharedWord.Unlock()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.unlocked != nil {
		close(l.unlocked)
		l.unlocked = nil
	}
}

// backsOut's reader counts itself in and out again if there is a writer. Frozen in between, it keeps writers out.
type backsOut struct{ sharedWord }

func (l *backsOut) RLock() {
	for l.word.Add(1)&writerBit != 0 {
		l.RUnlock()
		for l.word.Load()&writerBit != 0 {
			runtime.Gosched()
		}
	}
}

func (l *backsOut) Unlock() { l.word.And(^writerBit) }

// guardBehindWriter has an inner guard that RUnlock needs. A waiter takes it in just one case:
// it is a reader, other readers hold the lock, and a writer is waiting for them.
type guardBehindWriter struct {
	inner   sharedWord
	writers atomic.Int32
	guard   yielding
	keptOut int
}

func (l *guardBehindWriter) Lock() {
	l.writers.Add(1)
	l.inner.Lock()
	l.writers.Add(-1)
}

func (l *guardBehindWriter) RLock() {
	for l.writers.Load() > 0 || !l.inner.TryRLock() {
		if l.writers.Load() > 0 && l.inner.word.Load()&^writerBit != 0 {
			l.guard.Lock()
			l.keptOut++
			l.guard.Unlock()
		}
		runtime.Gosched()
	}
}

func (l *guardBehindWriter) Unlock() { l.inner.Unlock() }

func (l *guardBehindWriter) RUnlock() {
	l.guard.Lock()
	l.inner.RUnlock()
	l.guard.Unlock()
}
