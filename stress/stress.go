// Package stress finds bugs in concurrent code by freezing threads inside it.
//
// [Explore] takes any test body. [Run] takes a lock, and one line in a test is enough:
//
//	func TestMyLock(t *testing.T) { stress.Run(t, NewMyLock) }
//
// The lock is any [sync.Locker], in Go or wrapped from C. Its methods
//
//	TryLock() bool
//	TryLockFor(time.Duration) bool
//	LockContext(context.Context) error
//
// are exercised if it has them. So are RLock and RUnlock, with TryRLock, TryRLockFor and
// RLockContext. Each [Scenario] checks one promise. On Linux a thread
// is stepped through the lock one instruction at a time, with ptrace; on Windows it is
// sampled with SuspendThread. Other systems run the scenarios that need no freezing.
//
// # The child process
//
// The code under test runs in a child process: the same executable, which runs the calling test
// again as far as the call of [Run], [Check] or [Explore]. Whatever the test does before that
// call is therefore repeated. [InChild] tells the two apart. Under Run and Explore the child then skips
// the rest of that test and ends normally, so its clean-ups run and its coverage counts.
package stress

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"

	"github.com/threadcritical/threadcritical/stress/internal/child"
)

// Check runs the scenarios on locks from newLock, and returns what it found.
// A broken lock is not an error: see [Report.Failures]. Errors are bad options, a lock
// that cannot be locked and unlocked even once, a child that runs out of threads or memory,
// and the end of ctx; the report then holds the scenarios that had finished.
//
// newLock is called in the child, once for each trial. It may return the same lock
// every time.
//
// The child runs this program again with the same arguments or, in a test binary,
// runs the calling top-level test. There, the first call of Check from the same line
// with the same name takes over and never returns, so give different locks different
// names. Other calls return an empty report at once. The child ends by [os.Exit], which keeps
// its coverage but runs no clean-ups: in a test with fixtures, prefer [Run].
func Check[L sync.Locker](ctx context.Context, name string, newLock func() L, options ...Option) (Report, error) {
	_, file, line, _ := runtime.Caller(1)
	c := call{id: fmt.Sprintf("%q at %s:%d", name, file, line), name: name, test: callingTest()}
	switch {
	case newLock == nil:
		return Report{}, errNilFactory
	case c.isServed():
		serveLock(newLock)
		os.Exit(0) // Check has no way to end its caller, which must not go on with an empty report.
	case InChild():
		return Report{}, nil
	}
	return runSession(ctx, c, options, everyScenario, func(s *session, run func(Scenario) error) error {
		for _, scenario := range s.planned {
			if err := run(scenario); err != nil {
				return err
			}
		}
		return nil
	})
}

// InChild reports whether this process is a child started by [Run], [Check] or [Explore].
// Use it to skip work that must not be repeated, or that needs an earlier call's report.
func InChild() bool { return child.Call() != "" }

// A Role is the part that a thread plays in a scenario.
type Role int

// The roles.
const (
	Holder    Role = iota // holds the lock while others wait
	Contender             // is frozen on its way in or out
	Bystander             // waits beside the contender
)

// Sided is implemented by a lock with more than one way in, such as a Go and a C
// interface. Each role then uses the side that Side returns for it, with whatever
// optional methods that side has. All sides must exclude one another.
type Sided interface {
	sync.Locker
	Side(Role) sync.Locker
}

var errNilFactory = errors.New("stress: the lock factory is nil")

// serveLock runs the child's side of a call, until the parent is done with it.
func serveLock[L sync.Locker](newLock func() L) {
	child.ServeLock(func() child.Sides { return sidesOf(newLock()) })
}

func sidesOf(l sync.Locker) (sides child.Sides) {
	if l == nil {
		panic("stress: the lock factory returned nil")
	}
	roles := [...]sync.Locker{Holder: l, Contender: l, Bystander: l}
	if sided, ok := l.(Sided); ok {
		for role := range roles {
			if roles[role] = sided.Side(Role(role)); roles[role] == nil {
				panic("stress: the lock's Side method returned nil")
			}
		}
	}
	sides[child.Holder] = roles[Holder]
	for _, a := range contenders {
		sides[a] = roles[Contender]
	}
	for _, a := range bystanders {
		sides[a] = roles[Bystander]
	}
	return sides
}

var (
	contenders = []child.Actor{child.Contender, child.Contender2, child.Contender3}
	bystanders = []child.Actor{child.Bystander, child.Bystander2}
)
