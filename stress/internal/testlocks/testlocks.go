// Package testlocks holds locks whose faults are known, to test the stress harness:
// broken ones that it must catch, and sound ones that it must not blame.
package testlocks

import (
	"slices"
	"sync"

	"github.com/threadcritical/threadcritical/stress"
)

// A Specimen is one kind of lock.
type Specimen struct {
	Name string
	New  func() sync.Locker
	// Breaks is the promise that the lock was written to break, or "" if it is sound.
	Breaks    stress.Scenario
	Reentrant bool
	// TrustsWaiters is set on a sound lock that does not claim to survive frozen threads.
	TrustsWaiters bool
	// Narrow is set if the fault needs a thread stopped within a few instructions, which takes stepping.
	Narrow bool
}

// Options returns what must be declared about the lock, followed by more.
func (s Specimen) Options(more ...stress.Option) []stress.Option {
	var declared []stress.Option
	if s.Reentrant {
		declared = append(declared, stress.Reentrant())
	}
	needsClaim := []stress.Scenario{stress.Release, stress.Reacquire, stress.Wake, stress.FrozenWaiters, stress.FrozenHolder}
	if s.Breaks == "" && !s.TrustsWaiters || slices.Contains(needsClaim, s.Breaks) {
		declared = append(declared, stress.SuspendSafe())
	}
	return append(declared, more...)
}

func of[T any, L interface {
	*T
	sync.Locker
}]() sync.Locker {
	return L(new(T))
}

// Broken returns locks that each have a fault of a different kind.
func Broken() []Specimen {
	return append([]Specimen{
		{Name: "test-then-set", New: of[testThenSet], Breaks: stress.Exclusion, Narrow: true},
		{Name: "trusts-its-wake", New: of[trustsItsWake], Breaks: stress.Exclusion, Narrow: true},
		{Name: "releases-twice", New: of[releasesTwice], Breaks: stress.Exclusion, Narrow: true},
		{Name: "torn-ticket", New: of[tornTicket], Breaks: stress.Exclusion, Narrow: true},
		{Name: "careless-try", New: of[carelessTry], Breaks: stress.Exclusion, Narrow: true},
		{Name: "stray-wake", New: newStrayWake, Breaks: stress.Exclusion, Narrow: true},
		{Name: "torn-slow-path", New: of[tornSlowPath], Breaks: stress.Exclusion, Narrow: true},
		{Name: "registers-late", New: of[registersLate], Breaks: stress.LostWake, Narrow: true},
		{Name: "looks-early", New: of[looksEarly], Breaks: stress.LostWake, Narrow: true},
		{Name: "leaves-with-the-wake", New: of[leavesWithTheWake], Breaks: stress.LostWake, Narrow: true},
		{Name: "narrow-ticket", New: of[narrowTicket], Breaks: stress.LostWake},
		{Name: "inner-guard", New: of[innerGuard], Breaks: stress.Release, Narrow: true},
		{Name: "awaits-receipt", New: of[awaitsReceipt], Breaks: stress.Release},
		{Name: "ticket", New: of[ticket], Breaks: stress.Reacquire},
		{Name: "late-claim", New: of[lateClaim], Breaks: stress.Reacquire, Narrow: true},
		{Name: "claims-when-starved", New: of[claimsWhenStarved], Breaks: stress.Reacquire, Narrow: true},
		{Name: "slow-to-sleep", New: of[slowToSleep], Breaks: stress.Wake, Narrow: true},
		{Name: "three-state", New: of[threeState], Breaks: stress.Wake, Narrow: true},
		{Name: "one-spinner", New: of[oneSpinner], Breaks: stress.Wake, Narrow: true},
		{Name: "wakes-two", New: of[wakesTwo], Breaks: stress.FrozenWaiters, Narrow: true},
		{Name: "timed-behind-guard", New: of[timedBehindGuard], Breaks: stress.FrozenHolder, Narrow: true},
		{Name: "ignores-timeout", New: of[ignoresTimeout], Breaks: stress.Timeouts},
		{Name: "wrong-unit", New: of[wrongUnit], Breaks: stress.Timeouts},
		{Name: "stale-flag", New: of[staleFlag], Breaks: stress.Timeouts},
		{Name: "looks-then-locks", New: of[looksThenLocks], Breaks: stress.Timeouts, Narrow: true},
		{Name: "misses-cancel", New: onMonitor[missesCancel], Breaks: stress.Timeouts, Narrow: true},
		{Name: "misses-timer", New: onMonitor[missesTimer], Breaks: stress.Timeouts, Narrow: true},
		{Name: "deadline-only", New: onMonitor[deadlineOnly], Breaks: stress.Timeouts},
		{Name: "forgets-context", New: of[forgetsContext], Breaks: stress.Timeouts, Narrow: true},
		{Name: "blocking-try-rlock", New: of[blockingTryRLock], Breaks: stress.Timeouts, Narrow: true},
		{Name: "torn-reader", New: of[tornReader], Breaks: stress.Exclusion, Narrow: true},
		{Name: "counts-queued-readers", New: onMonitor[countsQueuedReaders], Breaks: stress.LostWake},
		{Name: "leaves-readers-waiting", New: onMonitor[leavesReadersWaiting], Breaks: stress.LostWake, Narrow: true},
		{Name: "wakes-one-reader", New: of[wakesOneReader], Breaks: stress.LostWake, Narrow: true},
		{Name: "late-channel", New: of[lateChannel], Breaks: stress.LostWake, Narrow: true},
		{Name: "backs-out", New: of[backsOut], Breaks: stress.Reacquire, Narrow: true},
		{Name: "guard-behind-writer", New: of[guardBehindWriter], Breaks: stress.Release, Narrow: true},
		{Name: "uncounted", New: of[uncounted], Breaks: stress.Reentrancy, Reentrant: true},
		{Name: "disowns-late", New: of[disownsLate], Breaks: stress.Reentrancy, Reentrant: true, Narrow: true},
	}, brokenOnThisSystem...)
}

// Sound returns locks that keep every promise that they make.
func Sound() []Specimen {
	return []Specimen{
		{Name: "spinning", New: of[spinning]},
		{Name: "yielding", New: of[yielding]},
		{Name: "slow-polling", New: of[slowPolling]},
		{Name: "wakes-all", New: of[wakesAll]},
		{Name: "bounded-sleep", New: of[boundedSleep]},
		{Name: "polled-channel", New: newPolledChannel},
		{Name: "shared-word", New: of[sharedWord]},
		{Name: "one-reader", New: of[oneReader]},
		{Name: "writers-first", New: onMonitor[writersFirst], TrustsWaiters: true},
		{Name: "semaphore", New: newSemaphore, TrustsWaiters: true},
		{Name: "sync-mutex", New: of[sync.Mutex], TrustsWaiters: true},
		{Name: "sync-rwmutex", New: of[sync.RWMutex], TrustsWaiters: true},
		{Name: "reentrant", New: of[reentrant], Reentrant: true},
	}
}
