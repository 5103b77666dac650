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

// Into returns s with the percentiles filled in.
func (w *Waits) Into(s Sample) Sample {
	s.P50, s.P95, s.P99, s.P999 = w.quantile(0.5), w.quantile(0.95), w.quantile(0.99), w.quantile(0.999)
	return s
}

func (w *Waits) quantile(q float64) float64 {
	var total, seen int64
	for i := range w.buckets {
		total += w.buckets[i].Load()
	}
	for i := range w.buckets {
		if seen += w.buckets[i].Load(); seen > 0 && float64(seen) >= q*float64(total) {
			return math.Exp2((float64(i) + 0.5) / bucketsPerDoubling)
		}
	}
	return 0
}
