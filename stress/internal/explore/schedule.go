package explore

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/threadcritical/threadcritical/stress/internal/tracer"
)

// A Freeze stops the thread that makes one visit to one site.
type Freeze struct {
	PC    uintptr
	Visit int // from 1, counting the visits of every goroutine in the run
	// Hold keeps the thread frozen this long after the others have blocked, so that a timer can fire.
	Hold time.Duration
}

// A Schedule says what is frozen in a run.
type Schedule struct {
	// Freezes take effect as they are reached. Of those in effect, the first in this order ends first.
	Freezes []Freeze
	// FirstRun asks for a new process, in which nothing has yet been initialized on first use.
	FirstRun bool
}

// TokenPrefix starts every token of a schedule.
const TokenPrefix = "explore"

const firstRunField = "first"

// Token returns s as text for [ParseToken].
func (s Schedule) Token() string {
	fields := []string{TokenPrefix}
	if s.FirstRun {
		fields = append(fields, firstRunField)
	}
	for _, f := range s.Freezes {
		fields = append(fields, fmt.Sprintf("%d,%d,%s", f.Visit, f.Hold.Microseconds(), tracer.SiteName(f.PC)))
	}
	return strings.Join(fields, ";")
}

// ParseToken returns the schedule that token describes. It fails if this build lacks one of its sites.
func ParseToken(token string) (*Schedule, error) {
	malformed := fmt.Errorf("%q is not a replay token of Explore; copy one from its report", token)
	fields := strings.Split(token, ";")
	if fields[0] != TokenPrefix {
		return nil, malformed
	}
	s := &Schedule{}
	for _, field := range fields[1:] {
		if field == firstRunField {
			s.FirstRun = true
			continue
		}
		parts := strings.SplitN(field, ",", 3)
		if len(parts) != 3 || len(s.Freezes) == mostFreezes {
			return nil, malformed
		}
		visit, visitErr := strconv.ParseUint(parts[0], 10, 16)
		hold, holdErr := strconv.ParseUint(parts[1], 10, 20)
		if visitErr != nil || holdErr != nil || visit == 0 {
			return nil, malformed
		}
		pc, ok := tracer.SiteNamed(parts[2])
		if !ok {
			return nil, fmt.Errorf("the replay token names %q, which this build does not have; a token suits only the code that it came from", parts[2])
		}
		s.Freezes = append(s.Freezes, Freeze{pc, int(visit), time.Duration(hold) * time.Microsecond})
	}
	return s, nil
}

// simpler returns the schedules that ask for less than s does, the simplest first.
func (s Schedule) simpler() (all []Schedule) {
	add := func(freezes ...Freeze) {
		same := func(other Schedule) bool { return slices.Equal(other.Freezes, freezes) }
		if !same(s) && !slices.ContainsFunc(all, same) {
			all = append(all, Schedule{freezes, s.FirstRun})
		}
	}
	for chosen := range 1 << len(s.Freezes) {
		var held []Freeze
		for i, f := range s.Freezes {
			if chosen&(1<<i) != 0 {
				held = append(held, f)
			}
		}
		add(withoutHolds(held)...)
		add(held...)
	}
	// Without the other freezes, the visit that matters may come earlier or later in the count.
	for _, f := range s.Freezes {
		for visit := max(f.Visit-1, 1); visit <= f.Visit+1 && len(s.Freezes) > 1; visit++ {
			add(Freeze{PC: f.PC, Visit: visit, Hold: f.Hold})
		}
	}
	slices.SortStableFunc(all, func(a, b Schedule) int { return len(a.Freezes) - len(b.Freezes) })
	return all
}

func withoutHolds(freezes []Freeze) []Freeze {
	freezes = slices.Clone(freezes)
	for i := range freezes {
		freezes[i].Hold = 0
	}
	return freezes
}
