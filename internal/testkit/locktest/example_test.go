package locktest_test

import (
	"fmt"

	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
)

func ExampleKinds() {
	for _, kind := range locktest.Kinds() {
		l, calls, count := kind.New(), locktest.Calls(), 0
		<-locktest.Crowd(len(calls), func(i int) {
			calls[i].Take(l)
			defer l.Unlock()
			count++
		})
		fmt.Println(kind.Name, count)
	}
	// Output:
	// Mutex 4
	// RWMutex 4
	// Section 4
	// Global 4
}
