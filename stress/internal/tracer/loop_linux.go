//go:build amd64 || 386 || arm64

package tracer

import (
	"math/rand/v2"
	"slices"
)

// iterationsStepped is how often a loop is stepped through before it is left to run. It is
// enough for two rounds of sync.Mutex's spin, and keeps a spin of millions affordable.
const iterationsStepped = 10

// A loopFinder notices that a walk is repeating a loop.
type loopFinder struct {
	path   []uintptr
	visits map[uintptr]int
}

func (l *loopFinder) visit(pc uintptr) {
	if l.visits == nil {
		l.visits = map[uintptr]int{}
	}
	l.path = append(l.path, pc)
	l.visits[pc]++
}

// exits returns ways out of the loop that the walk is in: branches that its last iterations
// did not take. It returns none until the loop has been stepped enough.
func (l *loopFinder) exits(p *Process) []uintptr {
	if len(l.path) == 0 {
		return nil
	}
	head := l.path[len(l.path)-1]
	if l.visits[head] < iterationsStepped {
		return nil
	}
	// Several iterations, since a helper that the loop calls twice passes head twice in each.
	inLoop := map[uintptr]bool{}
	for i, iterations := len(l.path)-1, 0; iterations <= iterationsStepped/2; i-- {
		inLoop[l.path[i]] = true
		if l.path[i] == head {
			iterations++
		}
	}
	*l = loopFinder{}

	var proven, others []uintptr
	for pc := range inLoop {
		for _, target := range p.instructions[pc].branches {
			switch {
			case inLoop[target]:
			case p.loopExits[target]:
				proven = append(proven, target)
			default:
				others = append(others, target)
			}
		}
	}
	// There may be more exits than breakpoints. One is kept for an untried exit.
	shuffle(proven)
	shuffle(others)
	kept := min(len(proven), max(maxBreakpoints-1, 0))
	exits := slices.Concat(proven[:kept], others, proven[kept:])
	return exits[:min(len(exits), maxBreakpoints)]
}

func shuffle(s []uintptr) { rand.Shuffle(len(s), func(i, j int) { s[i], s[j] = s[j], s[i] }) }
