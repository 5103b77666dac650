package testlocks

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const writerBit uint32 = 1 << 31

// sharedWord counts its readers in one word, and polls. It lets readers pass a waiting writer.
type sharedWord struct{ word atomic.Uint32 }

func (l *sharedWord) TryLock() bool { return l.word.CompareAndSwap(0, writerBit) }
func (l *sharedWord) Unlock()       { l.word.Store(0) }
func (l *sharedWord) RUnlock()      { l.word.Add(^uint32(0)) }

func (l *sharedWord) TryRLock() bool {
	for seen := l.word.Load(); seen&writerBit == 0; seen = l.word.Load() {
		if l.word.CompareAndSwap(seen, seen+1) {
			return true
		}
	}
	return false
}

func (l *sharedWord) Lock() {
	for !l.TryLock() {
		runtime.Gosched()
	}
}

func (l *sharedWord) RLock() {
	for !l.TryRLock() {
		runtime.Gosched()
	}
}

// writersFirst keeps new readers out while a writer waits, and has every timed method.
type writersFirst struct {
	monitor
	readers, waitingWriters int
	writer                  bool
}

func (l *writersFirst) Lock()    { _ = l.lock(context.Background()) }
func (l *writersFirst) RLock()   { _ = l.RLockContext(context.Background()) }
func (l *writersFirst) Unlock()  { l.update(func() { l.writer = false }) }
func (l *writersFirst) RUnlock() { l.update(func() { l.readers-- }) }

func (l *writersFirst) TryLockFor(d time.Duration) bool  { return within(d, l.LockContext) }
func (l *writersFirst) TryRLockFor(d time.Duration) bool { return within(d, l.RLockContext) }

func within(d time.Duration, lock func(context.Context) error) bool {
	ctx, cancel := context.WithTimeout(context.Background(), d)
	defer cancel()
	return lock(ctx) == nil
}

func (l *writersFirst) LockContext(ctx context.Context) error {
	err := l.lock(ctx)
	if err != nil {
		l.wakeAll() // Readers may have been waiting for this writer alone.
	}
	return err
}

func (l *writersFirst) lock(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waitingWriters++
	err := l.await(ctx, func() bool { return !l.writer && l.readers == 0 })
	l.waitingWriters--
	l.writer = l.writer || err == nil
	return err
}

func (l *writersFirst) RLockContext(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	err := l.await(ctx, func() bool { return !l.writer && l.waitingWriters == 0 })
	if err == nil {
		l.readers++
	}
	return err
}

// await waits, with the mutex held, until ready or the end of ctx.
func (l *writersFirst) await(ctx context.Context, ready func() bool) error {
	for !ready() {
		if err := ctx.Err(); err != nil {
			return err
		}
		stop := context.AfterFunc(ctx, l.wakeAll)
		l.changed.Wait()
		stop()
	}
	return nil
}

// oneReader has a read side that is no more than its write side.
type oneReader struct{ wakesAll }

func (l *oneReader) RLock()   { l.Lock() }
func (l *oneReader) RUnlock() { l.Unlock() }

// semaphore is a channel with room for one.
type semaphore chan struct{}

func newSemaphore() sync.Locker { return make(semaphore, 1) }

func (l semaphore) Lock()   { l <- struct{}{} }
func (l semaphore) Unlock() { <-l }

func (l semaphore) LockContext(ctx context.Context) error {
	select {
	case l <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
