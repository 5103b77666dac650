//go:build amd64 || 386 || arm64

package tracer

import (
	"math/rand/v2"
	"slices"
)

// lapsStepped is how often a loop is stepped round before it is left to run. It is
// enough for two rounds of sync.Mutex's spin, and keeps a spin of millions affordable.
const lapsStepped = 10

// A loopFinder notices that a walk is going round in circles.
type loopFinder struct {
	trail  []uintptr
	visits map[uintptr]int
}

func (l *loopFinder) visit(pc uintptr) {
	if l.visits == nil {
		l.visits = map[uintptr]int{}
	}
	l.trail = append(l.trail, pc)
	l.visits[pc]++
}

// exits returns ways out of the loop that the walk is in: branches that its last laps
// did not take. It returns none until the loop has been stepped enough.
func (l *loopFinder) exits(p *Process) []uintptr {
	if len(l.trail) == 0 {
		return nil
	}
	head := l.trail[len(l.trail)-1]
	if l.visits[head] < lapsStepped {
		return nil
	}
	// Several laps, since a helper that the loop calls twice passes head twice in each.
	inLoop := map[uintptr]bool{}
	for i, laps := len(l.trail)-1, 0; laps <= lapsStepped/2; i-- {
		inLoop[l.trail[i]] = true
		if l.trail[i] == head {
			laps++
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
