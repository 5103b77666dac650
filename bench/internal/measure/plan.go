package measure

import (
	"errors"
	"flag"
	"fmt"
	"regexp"
	"time"
)

// A Plan says which cases to time, and for how long.
type Plan struct {
	Pattern string
	Rounds  int
	Each    time.Duration
}

// PlanFlags returns a plan that flag.Parse fills in.
func PlanFlags() *Plan {
	var p Plan
	flag.StringVar(&p.Pattern, "run", "", "time only the cases whose group/name matches this `regexp`")
	flag.IntVar(&p.Rounds, "rounds", 3, "rounds to take the median of")
	flag.DurationVar(&p.Each, "time", 30*time.Millisecond, "how long each entrant runs in a round")
	return &p
}

// Flags returns the arguments that give another process the same plan.
func (p Plan) Flags() []string {
	return []string{"-run=" + p.Pattern, fmt.Sprint("-rounds=", p.Rounds), fmt.Sprint("-time=", p.Each)}
}

// Run times the chosen cases, and reports each row as soon as it is known.
func (p Plan) Run(cases []Case, report func(Row) error) error {
	if p.Rounds < 1 || p.Each <= 0 {
		return errors.New("-rounds and -time must be positive")
	}
	pattern, err := regexp.Compile(p.Pattern)
	if err != nil {
		return fmt.Errorf("-run: %w", err)
	}
	for _, c := range cases {
		if !pattern.MatchString(c.Group + "/" + c.Name) {
			continue
		}
		for _, row := range c.Run(p.Rounds, p.Each) {
			if err := report(row); err != nil {
				return err
			}
		}
	}
	return nil
}
