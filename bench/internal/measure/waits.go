package measure

import (
	"math"
	"sync/atomic"
	"time"
)

const bucketsPerDoubling = 16

// Waits is a histogram of waits, accurate to about 4%. It is safe for concurrent use.
type Waits struct {
	buckets [40 * bucketsPerDoubling]atomic.Int64
}

// Add records n waits of d.
func (w *Waits) Add(d time.Duration, n int64) {
	bucket := int(math.Log2(float64(d+1)) * bucketsPerDoubling)
	w.buckets[min(bucket, len(w.buckets)-1)].Add(n)
}

// Into returns s with the 99th percentile filled in.
func (w *Waits) Into(s Sample) Sample {
	var total, seen int64
	for i := range w.buckets {
		total += w.buckets[i].Load()
	}
	for i := 0; 100*seen < 99*total; i++ {
		seen += w.buckets[i].Load()
		s.P99 = math.Exp2((float64(i) + 0.5) / bucketsPerDoubling)
	}
	return s
}
