package child

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// minGrowth is the garbage that is worth a collection: that takes about as long as a trial.
const minGrowth = 16 << 20

// stopGC turns the collector off, since a frozen thread would hold up a collection.
// It returns a function that undoes that.
func stopGC() (restore func()) {
	limit, percent := debug.SetMemoryLimit(1<<63-1), debug.SetGCPercent(-1)
	return func() {
		debug.SetMemoryLimit(limit)
		debug.SetGCPercent(percent)
	}
}

// collectIfGrown collects garbage if the heap has doubled, as the collector would have by itself.
// Call it between trials, when no thread is frozen.
func collectIfGrown() {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples)
	if used, live := samples[0].Value.Uint64(), samples[1].Value.Uint64(); used > live+max(live, minGrowth) {
		runtime.GC()
	}
}

// collectBeyond has the collector run after all, once the process has grown by this many bytes.
func collectBeyond(growth int64) {
	total := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
	metrics.Read(total)
	debug.SetMemoryLimit(int64(total[0].Value.Uint64()) + growth)
}
