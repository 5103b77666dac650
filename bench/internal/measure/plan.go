package measure

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"runtime/pprof"
	"slices"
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
	flag.IntVar(&p.Rounds, "rounds", 9, "rounds to take the median of; a confidence interval needs 6")
	flag.DurationVar(&p.Each, "time", 80*time.Millisecond, "how long each contender runs in a round")
	return &p
}

// Flags returns the arguments that give another process the same plan.
func (p Plan) Flags() []string {
	return []string{"-run=" + p.Pattern, fmt.Sprint("-rounds=", p.Rounds), fmt.Sprint("-time=", p.Each)}
}

func (p Plan) choose(cases []Case) ([]Case, error) {
	if p.Rounds < 1 || p.Each <= 0 {
		return nil, errors.New("-rounds and -time must be positive")
	}
	pattern, err := regexp.Compile(p.Pattern)
	if err != nil {
		return nil, fmt.Errorf("-run: %w", err)
	}
	return slices.DeleteFunc(slices.Clone(cases), func(c Case) bool { return !pattern.MatchString(c.String()) }), nil
}

// Run times the chosen cases, and reports each row as soon as it is known.
func (p Plan) Run(cases []Case, report func(Row) error) error {
	cases, err := p.choose(cases)
	for _, c := range cases {
		for _, row := range c.Run(p.Rounds, p.Each) {
			if err := report(row); err != nil {
				return err
			}
		}
	}
	return err
}

// profiling keeps a crowd from timing brief operations, which would fill the profile with the clock.
var profiling bool

// Profile writes to file a CPU profile of the one chosen case, done by the named
// contender, or else by the first of ours. It runs for as long as all its rounds would.
func (p Plan) Profile(cases []Case, name, file string) error {
	cases, err := p.choose(cases)
	if err != nil {
		return err
	}
	if len(cases) != 1 {
		return fmt.Errorf("-cpuprofile: -run must match one case, and it matches %q", cases)
	}
	contenders := slices.Concat(cases[0].Ours, cases[0].Peers)
	var names []string
	for _, c := range contenders {
		names = append(names, c.Name)
	}
	i := slices.IndexFunc(names, func(n string) bool { return name == "" || n == name })
	if i < 0 {
		return fmt.Errorf("-contender: %q is not one of %q", name, names)
	}
	out, err := os.Create(file)
	if err != nil {
		return fmt.Errorf("-cpuprofile: %w", err)
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cases[0].Procs))
	if err = pprof.StartCPUProfile(out); err == nil {
		profiling = true
		contenders[i].Run(time.Duration(p.Rounds) * p.Each)
		profiling = false
		pprof.StopCPUProfile()
	}
	return errors.Join(err, out.Close())
}
