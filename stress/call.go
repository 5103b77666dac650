package stress

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/threadcritical/threadcritical/internal/goruntime/sched"
	"github.com/threadcritical/threadcritical/stress/internal/child"
)

// A call is one call of Run, Check or Explore, which the child must find again.
type call struct {
	id   string
	name string   // for the report
	test string   // the test to run in the child; "" outside tests
	env  []string // for the child
}

func (c call) childArgs() []string {
	if c.test == "" {
		return os.Args[1:]
	}
	return testArgs(os.Args[1:], c.test)
}

// isServed reports whether this process is the child that was started for c.
func (c call) isServed() bool { return child.Call() == c.id }

// callers holds the stack of each call so far, for each test that is running.
var callers = struct {
	sync.Mutex
	of map[*testing.T]map[string][]stack // By the name of the function that was passed.
}{of: map[*testing.T]map[string][]stack{}}

type stack [64]uintptr

// callIn identifies a call from t by the function that it passes, and by how often that has been passed before.
func callIn(t *testing.T, entry uintptr) (call, error) {
	if sched.InBubble() {
		return call{}, errors.New("called inside a synctest bubble, whose clock the harness cannot use; call it from outside")
	}
	function := runtime.FuncForPC(entry).Name()
	var from stack
	runtime.Callers(0, from[:])
	callers.Lock()
	defer callers.Unlock()
	if callers.of[t] == nil {
		callers.of[t] = map[string][]stack{}
		t.Cleanup(func() {
			callers.Lock()
			defer callers.Unlock()
			delete(callers.of, t)
		})
	}
	earlier := callers.of[t][function]
	// The child would go through a map in another order, and test one entry in place of another.
	if slices.Contains(earlier, from) {
		return call{}, errors.New("called in a loop, where the child process cannot tell one call from the next; give each its own t.Run")
	}
	callers.of[t][function] = append(earlier, from)
	id := fmt.Sprintf("call %d with %s in %q", len(earlier)+1, function, t.Name())
	return call{id: id, name: t.Name(), test: t.Name()}, nil
}
