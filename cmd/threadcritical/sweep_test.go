package main

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/stress"
)

func needFreezing(t *testing.T) {
	t.Helper()
	if !testenv.CanFreeze() {
		t.Skip("threads cannot be frozen here")
	}
}

func eachOfOurs(t *testing.T, test func(*testing.T, namedLock)) {
	for _, lock := range knownLocks() {
		if lock.ours {
			t.Run(lock.flag, func(t *testing.T) { test(t, lock) })
		}
	}
}

func TestOurLocksPassEveryScenario(t *testing.T) {
	testenv.NeedSubprocess(t)
	eachOfOurs(t, func(t *testing.T, lock namedLock) {
		t.Parallel()
		options := []stress.Option{stress.SuspendSafe(), stress.Duration(2 * time.Second)}
		if lock.Reentrant {
			options = append(options, stress.Reentrant())
		}
		stress.Run(t, lock.New, options...)
	})
}

type fullLocker interface {
	sync.Locker
	TryLockFor(time.Duration) bool
	LockContext(context.Context) error
}

// waitingBy is a lock whose contenders always wait by the given method.
type waitingBy struct {
	sync.Locker
	wait func(fullLocker) bool
}

func (l waitingBy) Side(role stress.Role) sync.Locker {
	if role == stress.Contender {
		return contenderSide{l}
	}
	return l.Locker
}

type contenderSide struct{ lock waitingBy }

func (c contenderSide) Lock() {
	if !c.lock.wait(c.lock.Locker.(fullLocker)) {
		panic("a wait with no near limit gave up")
	}
}

func (c contenderSide) Unlock() { c.lock.Unlock() }

func TestOurLocksSurviveWaitersFrozenInTimedCalls(t *testing.T) {
	needFreezing(t)
	for name, wait := range map[string]func(fullLocker) bool{
		"TryLockFor": func(l fullLocker) bool { return l.TryLockFor(time.Hour) },
		"LockContext": func(l fullLocker) bool {
			ctx, cancel := context.WithCancel(context.Background())
			defer cancel()
			return l.LockContext(ctx) == nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachOfOurs(t, func(t *testing.T, lock namedLock) {
				t.Parallel()
				stress.Run(t, func() waitingBy { return waitingBy{lock.New(), wait} }, stress.Only(stress.Suspend), stress.Duration(time.Second))
			})
		})
	}
}
