//go:build lockcheck

package lockcheck

import (
	"context"
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/critical"
	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

func TestTriesAndLimitedWaitsCloseNoCycle(t *testing.T) {
	eachKind(t, func(t *testing.T, newLock func() locktest.Lock) {
		for _, call := range locktest.Calls() {
			if call.Name == "Lock" {
				continue
			}
			a, b := newLock(), newLock()
			for range 2 { // Before the other order, and after it.
				b.Lock()
				locktest.Visit(a, call.Take)
				b.Unlock()
				require.Empty(t, nest(a, b), call.Name)
			}
		}
	})
}

func TestSecondReadLockMayBeATry(t *testing.T) {
	var rw rwMutex
	rw.RLock()
	require.True(t, rw.TryRLock() && rw.TryRLockFor(time.Hour) && rw.RLockContext(t.Context()) == nil)
	for range 4 {
		rw.AssertRHeld()
		rw.RUnlock()
	}
	require.Empty(t, nest(rw.RLocker()))
}

func TestFailedWaitHoldsNothing(t *testing.T) {
	var a, b mutex
	release := locktest.Hold(t, &a)
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	require.False(t, a.TryLock() || a.TryLockFor(time.Millisecond) || a.LockContext(ctx) == nil)
	nest(&b)
	release()
	require.Empty(t, nest(&b, &a))
}

func TestReenteringASectionIsNoStep(t *testing.T) {
	locktest.EachSection(t, func(t *testing.T, s *critical.Section) {
		require.Empty(t, nest(s, new(mutex), s))
	})
}

func TestUnlockedLetsGoOfEveryLevel(t *testing.T) {
	locktest.EachSection(t, func(t *testing.T, s *critical.Section) {
		var m mutex
		nest(&m, s)
		s.Do(func() { s.Do(func() { s.Unlocked(func() { require.Empty(t, nest(&m)) }) }) })
	})
}

func TestCondLetsGo(t *testing.T) {
	eachKind(t, func(t *testing.T, newLock func() locktest.Lock) {
		l := newLock()
		c := threadcritical.NewCond(l)
		waiter := locktest.GoAsleep(t, func() {
			l.Lock()
			c.Wait()
			l.Unlock()
			assert.Empty(t, nest(new(mutex), l))
		})
		testenv.Eventually(t, "the waiter", func() bool {
			require.Empty(t, nest(l))
			c.Signal()
			return locktest.Ended(waiter)
		})
	})
}

// eachHandedOver runs test on each lock that another goroutine may unlock.
func eachHandedOver(t *testing.T, test func(t *testing.T, l, other sync.Locker)) {
	for name, l := range map[string]sync.Locker{"Mutex": new(mutex), "writer": new(rwMutex), "reader": new(rwMutex).RLocker()} {
		t.Run(name, func(t *testing.T) { test(t, l, new(mutex)) })
	}
}

func TestHoldThatAnotherGoroutineEndsOrdersNothing(t *testing.T) {
	eachHandedOver(t, func(t *testing.T, l, other sync.Locker) {
		l.Lock()
		nest(other) // It seems to hold l, but is not going to unlock it.
		testenv.Finishes(t, "Unlock", l.Unlock)
		nest(other)
		require.Empty(t, nest(other, l))
	})
}

func TestHandOverThatIsStillToComeClosesNoCycle(t *testing.T) {
	eachHandedOver(t, func(t *testing.T, l, other sync.Locker) {
		for round := range 3 {
			other.Lock()
			l.Lock()
			other.Unlock()
			// At first the checker has to see the Unlock. After that it knows the line.
			proceed := make(chan struct{})
			unlocked := testenv.Go(func() {
				if round > 0 {
					<-proceed
				}
				l.Unlock()
			})
			assert.Empty(t, nest(other))
			close(proceed)
			<-unlocked
		}
	})
}

func TestLockMayServeAsASemaphore(t *testing.T) {
	eachHandedOver(t, func(t *testing.T, l, other sync.Locker) {
		var workers sync.WaitGroup
		for range 1000 {
			l.Lock()
			workers.Go(func() {
				nest(other)
				l.Unlock()
			})
		}
		workers.Wait()
	})
}

func TestRUnlockByAStrangerBlamesNoReader(t *testing.T) {
	for _, mineFirst := range []bool{true, false} {
		var rw rwMutex
		if mineFirst {
			rw.RLock()
		}
		release := locktest.Hold(t, locktest.ReadSide(&rw))
		if !mineFirst {
			rw.RLock()
		}
		testenv.Finishes(t, "RUnlock", rw.RUnlock) // Whose this was is not known.
		rw.AssertRHeld()
		require.Empty(t, nest(rw.RLocker()))
		release()
		locktest.RequireAtRest(t, &rw)
	}
}

type pooled struct {
	mutex
	payload int
}

//go:noinline
func (p *pooled) reset() { *p = pooled{payload: 1} }

func TestResetTakesTheHistoryAway(t *testing.T) {
	var outer mutex
	var p pooled
	nest(&outer, &p)
	p.reset()
	require.Empty(t, nest(&p, &outer))
	p.mutex = mutex{}
	require.Empty(t, nest(&outer, &p))

	for _, l := range []sync.Locker{new(rwMutex), new(critical.Section)} {
		nest(&outer, l)
		reflect.ValueOf(l).Elem().SetZero()
		require.Empty(t, nest(l, &outer))
	}
}

func TestLockThatIsGoneLinksNoOthers(t *testing.T) {
	var a, b, c mutex
	var p pooled
	nest(&a, &p)
	nest(&p, &b)
	p.reset()
	require.Empty(t, nest(&b, &a), "reset")
	runtime.KeepAlive(&p)

	func() {
		dropped := new(mutex)
		nest(&a, dropped)
		nest(dropped, &c)
	}()
	runtime.GC()
	require.Empty(t, nest(&c, &a), "collected")
}

// The sweep that follows one collection often runs during the next.
func TestCollectedLockLinksNoOthersWhileCollectionsFollowEachOther(t *testing.T) {
	for range 100 {
		var a, b mutex
		dropped := new(mutex)
		nest(&a, dropped)
		nest(dropped, &b)
		runtime.GC()
		runtime.KeepAlive(dropped)
		runtime.GC()
		require.Empty(t, nest(&b, &a))
	}
}

func TestLockThatIsResetWhileHeldIsNotHeld(t *testing.T) {
	var other mutex
	var p pooled
	other.Lock()
	p.Lock()
	other.Unlock()
	p.reset()
	require.NotContains(t, dump(t), fmt.Sprintf("Mutex %p", &p))
	require.Empty(t, nest(&other, &p))
}

func TestCopyHasAHistoryOfItsOwn(t *testing.T) {
	var outer, original, duplicate mutex
	nest(&outer, &original)
	reflect.ValueOf(&duplicate).Elem().Set(reflect.ValueOf(&original).Elem())
	require.Empty(t, nest(&duplicate, &outer))
}

func TestAddressMayBeUsedAgain(t *testing.T) {
	var outer mutex
	seen, reused := map[uintptr]bool{}, 0
	for round := 0; reused < 100; round++ {
		require.Less(t, round, 100, "no address was used again")
		for range 200 {
			m := new(mutex)
			if address := reflect.ValueOf(m).Pointer(); seen[address] {
				reused++
				require.Empty(t, nest(m, &outer))
			} else {
				seen[address] = true
				require.Empty(t, nest(&outer, m))
			}
		}
		runtime.GC()
	}
}

func TestIdleLockStillEqualsItsZeroValue(t *testing.T) {
	var used struct {
		m  mutex
		rw rwMutex
		s  critical.Section
	}
	nest(&used.m, &used.rw, &used.s)
	require.True(t, used.m == mutex{} && used.rw == rwMutex{} && used.s == critical.Section{})
	require.True(t, reflect.DeepEqual(&used.m, new(mutex)))
	require.True(t, reflect.ValueOf(&used).Elem().IsZero())
}

func TestBusyProgramThatKeepsOneOrderDrawsNoReport(t *testing.T) {
	locks := make([]rwMutex, 50)
	order := rand.New(rand.NewPCG(1, 1)).Perm(len(locks))
	testenv.Receive(t, "the crowd", locktest.Crowd(8, func(g int) {
		random := rand.New(rand.NewPCG(uint64(g), 2))
		for range 300 {
			var chosen []sync.Locker
			for i := random.IntN(20); i < len(locks); i += 1 + random.IntN(20) {
				chosen = append(chosen, []sync.Locker{&locks[order[i]], locks[order[i]].RLocker()}[random.IntN(2)])
			}
			assert.Empty(t, nest(chosen...))
		}
	}))
}
