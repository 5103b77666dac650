//go:build lockcheck

package lockcheck

import (
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

// scaled cuts n down where a step is dear.
func scaled(n int) int {
	if locktest.Race || testenv.Emulated() || runtime.GOARCH == "wasm" {
		return n / 50
	}
	return n
}

func TestDeadLocksLeaveNoMemoryBehind(t *testing.T) {
	var lasting mutex
	for name, use := range map[string]func(*mutex){
		"inner":          func(m *mutex) { nest(&lasting, m) },
		"outer":          func(m *mutex) { nest(m, &lasting) },
		"never unlocked": func(m *mutex) { m.Lock() },
	} {
		t.Run(name, func(t *testing.T) {
			if !testenv.Isolate(t, testenv.PromptExit) {
				return
			}
			n, before := scaled(100_000), locktest.LiveHeap()
			for range n {
				use(new(mutex))
			}
			testenv.Eventually(t, "the memory to be freed", func() bool { return locktest.LiveHeap()-before < 100<<10 })
		})
	}
}

func TestShortLivedLocksDoNotSwellTheHeapUnderAHighGOGC(t *testing.T) {
	if !testenv.Isolate(t, "GOGC=400", testenv.PromptExit) {
		return
	}
	var lasting mutex
	for range scaled(1_000_000) {
		nest(&lasting, new(mutex))
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	require.Less(t, stats.HeapSys, uint64(150<<20))
}

func TestFinalizerAroundALockRuns(t *testing.T) {
	finalized := make(chan struct{})
	func() {
		p := new(pooled)
		runtime.SetFinalizer(p, func(*pooled) { close(finalized) })
		nest(new(mutex), p)
	}()
	testenv.Eventually(t, "the finalizer", func() bool { runtime.GC(); return locktest.Ended(finalized) })
}

// A cost that grew with the square of n would take these far past the limit of Finishes.
func TestManyLocksCostInProportion(t *testing.T) {
	for name, use := range map[string]func(locks []rwMutex){
		"all held at once": func(locks []rwMutex) {
			for _, side := range []func(*rwMutex) sync.Locker{func(rw *rwMutex) sync.Locker { return rw }, (*rwMutex).RLocker} {
				for i := range locks {
					side(&locks[i]).Lock()
				}
				for i := range locks {
					side(&locks[i]).Unlock()
				}
			}
		},
		"hand over hand": func(locks []rwMutex) {
			locks[0].Lock()
			for i := 1; i < len(locks); i++ {
				locks[i].Lock()
				locks[i-1].Unlock()
			}
			locks[len(locks)-1].Unlock()
		},
		"each put at the front of a list": func(locks []rwMutex) {
			for i := 2; i < len(locks); i++ {
				nest(&locks[0], &locks[i], &locks[i-1])
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			if !testenv.Isolate(t, testenv.PromptExit) {
				return
			}
			locks := make([]rwMutex, scaled(100_000))
			before := locktest.LiveHeap()
			testenv.Finishes(t, name, func() { use(locks) })
			perLock := (locktest.LiveHeap() - before) / int64(len(locks))
			t.Logf("%d bytes for each lock", perLock)
			require.Less(t, perLock, int64(2000))
			require.Contains(t, nest(&locks[len(locks)-1], &locks[0]), cycleReport)
		})
	}
}
