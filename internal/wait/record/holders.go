//go:build lockcheck

package record

import (
	"fmt"
	"strings"

	"github.com/threadcritical/threadcritical/internal/goruntime/goroutine"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

// Holders returns the holders of l that are known by name.
func Holders(l *lockstate.Lock) []Holder {
	steps, _ := stepsOn(l)
	return holders(steps)
}

// AllHolders returns the holders of every lock.
func AllHolders() []Holder {
	var steps []step
	for i := range shards {
		steps = shards[i].appendSteps(steps)
	}
	return holders(steps)
}

func holders(steps []step) (holders []Holder) {
	for _, s := range steps {
		if h := s.lock.Value(); h != nil && h.current() {
			holders = append(holders, Holder{s.goroutine, s.mode, s.address, s.site.String, s.handsOver})
		}
	}
	return holders
}

//go:norace
func stepsOn(l *lockstate.Lock) (steps []step, nameless int) {
	if h := findHistory(l); h != nil {
		lockUnseen(&h.mu)
		for k := h.holds; k != nil; k = k.nextHolder {
			steps = append(steps, k.step)
		}
		nameless = h.nameless
		unlockUnseen(&h.mu)
	}
	return steps, nameless
}

//go:norace
func (s *shard) appendSteps(steps []step) []step {
	lockUnseen(&s.mu)
	for o := s.owners; o != nil; o = o.next {
		for k := o.newest; k != nil; k = k.older {
			steps = append(steps, k.step)
		}
	}
	unlockUnseen(&s.mu)
	return steps
}

// AssertHolder panics unless the caller may be a holder of l. It names call in the message.
func AssertHolder(l *lockstate.Lock, call string) {
	id := goroutine.ID()
	if _, held := historyOf(l).stepOf(id); held {
		return
	}
	steps, nameless := stepsOn(l)
	if nameless > 0 {
		return
	}
	text := fmt.Sprintf("threadcritical: %s by goroutine %d, which does not hold the lock", call, id)
	if len(steps) > 0 {
		text += fmt.Sprintf("\n  goroutine %d took %s", steps[0].goroutine, &steps[0])
	}
	panic(text)
}

// String names the lock and, on lines of their own, the calls that led to the step.
func (s *step) String() string {
	return s.mode.Name(s.address) + s.mode.Purpose() + " at" + strings.ReplaceAll("\n"+s.site.String(), "\n", "\n      ")
}
