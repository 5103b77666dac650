package weakref

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

func ExampleMake() {
	names := []string{"first", "second"}
	p := Make(&names[1])
	fmt.Println(*p.Value())
	runtime.KeepAlive(names)
	// Output: second
}

func TestElementsShareOneHandleAndAreCollectedTogether(t *testing.T) {
	// The runtime lays out small, middling and large allocations in three ways.
	for _, length := range []int{2, 200, 100_000} {
		elements := make([]*int, length)
		first, last := Make(&elements[0]), Make(&elements[length-1])
		assert.True(t, first.allocation == last.allocation, "each element has a handle of its own")
		runtime.GC()
		assert.Same(t, &elements[0], first.Value())
		assert.Same(t, &elements[length-1], last.Value())
		assert.True(t, last == Make(&elements[length-1]))
		assert.False(t, first == last)

		testenv.Eventually(t, "the elements to be collected", func() bool {
			runtime.GC()
			return first.Value() == nil && last.Value() == nil
		})
	}
}

var variable [2]*int

func TestPackageVariableIsNeverCollected(t *testing.T) {
	p := Make(&variable[1])
	runtime.GC()
	assert.Same(t, &variable[1], p.Value())
}
