package child

import (
	"context"
	"fmt"
	"math/bits"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Method is a way of asking for the lock. Methods are bits, and combine into sets.
type Method uint32

// The methods that a lock may have.
const (
	Lock Method = 1 << iota
	TryLock
	TryLockFor
	LockContext
	RLock
	TryRLock
	TryRLockFor
	RLockContext
)

// The methods of each side of a reader-writer lock.
const (
	WriteMethods = Lock | TryLock | TryLockFor | LockContext
	ReadMethods  = RLock | TryRLock | TryRLockFor | RLockContext
)

var methodNames = [...]string{"Lock", "TryLock", "TryLockFor", "LockContext", "RLock", "TryRLock", "TryRLockFor", "RLockContext"}

// Each lists the methods in the set m.
func (m Method) Each() []Method {
	var each []Method
	for one := Lock; one <= RLockContext; one <<= 1 {
		if m&one != 0 {
			each = append(each, one)
		}
	}
	return each
}

// In reports whether m is one of set.
func (m Method) In(set Method) bool { return m&set != 0 }

func (m Method) String() string {
	if bits.OnesCount32(uint32(m)) != 1 {
		return fmt.Sprint(m.Each())
	}
	return methodNames[bits.TrailingZeros32(uint32(m))]
}

type (
	tryLocker     interface{ TryLock() bool }
	timedLocker   interface{ TryLockFor(time.Duration) bool }
	contextLocker interface{ LockContext(context.Context) error }
	readLocker    interface {
		RLock()
		RUnlock()
	}
	tryReadLocker     interface{ TryRLock() bool }
	timedReadLocker   interface{ TryRLockFor(time.Duration) bool }
	contextReadLocker interface{ RLockContext(context.Context) error }
)

// ifHas returns m if l implements T, and otherwise the empty set.
func ifHas[T any](l sync.Locker, m Method) Method {
	if _, ok := l.(T); ok {
		return m
	}
	return 0
}

func methodsOf(l sync.Locker) Method {
	reads := RLock | ifHas[tryReadLocker](l, TryRLock) | ifHas[timedReadLocker](l, TryRLockFor) | ifHas[contextReadLocker](l, RLockContext)
	return Lock | ifHas[tryLocker](l, TryLock) | ifHas[timedLocker](l, TryLockFor) | ifHas[contextLocker](l, LockContext) | ifHas[readLocker](l, reads)
}

// lockingName matches a name that has a word for taking or releasing a lock. So it
// matches TryLockTimeout and AcquireShared, but not IsLocked, RLocker or Clock.
var lockingName = regexp.MustCompile(`(^Try|Lock|^[RW]lock|[uU]nlock|Acquire|Release|Upgrade|Downgrade|^Enter|^Leave)($|[A-Z0-9_])|^Try[rw]?lock`)

// unexercised lists, with their signatures, the methods of the sides that look like locking and that no actor calls.
func unexercised(sides []sync.Locker) (signatures []string) {
	for _, l := range sides {
		methods, called := methodsOf(l), []string{"Unlock"}
		for _, m := range methods.Each() {
			called = append(called, m.String())
		}
		if RLock.In(methods) {
			called = append(called, "RUnlock")
		}
		for method, value := range reflect.ValueOf(l).Methods() {
			if lockingName.MatchString(method.Name) && !slices.Contains(called, method.Name) {
				signatures = append(signatures, method.Name+strings.TrimPrefix(value.Type().String(), "func"))
			}
		}
	}
	slices.Sort(signatures)
	return slices.Compact(signatures)
}
