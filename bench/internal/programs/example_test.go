package programs

import (
	"fmt"
	"time"

	"github.com/threadcritical/threadcritical/bench/internal/measure"
)

func ExampleLRUCache() {
	sample := measure.Crowd{Size: 8}.Serve(time.Millisecond, LRUCache())
	fmt.Println("timed:", sample.Time > 0)
	// Output: timed: true
}
