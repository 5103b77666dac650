package stress

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/threadcritical/threadcritical/stress/internal/explore"
)

// An Option changes how [Run], [Check] and [Explore] work.
type Option func(*config) error

type config struct {
	only, skip, expected []Scenario
	allowSkips           bool
	reentrant            bool
	suspendSafe          bool
	searching            bool // only stepped schedules run, to find the cause of a fault
	duration, patience   time.Duration
	seed                 uint64
	replay               *replay
	progress             func(Scenario)
	lockOptions          []string // the names of those given that Explore has no use for

	lockFree bool
	schedule *explore.Schedule // that Explore is to replay
}

const (
	defaultDuration = 4 * time.Second
	shortDuration   = 1500 * time.Millisecond
	// A little over a second, so that a lock which falls back on a one-second timer counts as slow.
	defaultPatience = 1100 * time.Millisecond
	// Below this, an ordinary pause of the machine could pass for a stall.
	minPatience = 100 * time.Millisecond
	// Far above any real use, and far below where sums of durations overflow.
	maxDuration = 1000 * time.Hour
)

func applyOptions(c call, options []Option) (*config, error) {
	config := &config{duration: defaultDuration, patience: defaultPatience, seed: uint64(rand.Uint32()), progress: func(Scenario) {}}
	if short() {
		config.duration = shortDuration
	}
	for _, option := range slices.Concat(options, replayFromEnvironment(c)) {
		if option == nil {
			return nil, errors.New("an option is nil")
		}
		if err := option(config); err != nil {
			return nil, err
		}
	}
	return config, nil
}

// configureExplore returns the configuration of a call of Explore.
func configureExplore(c call, options []Option) (*config, error) {
	config, err := applyOptions(c, options)
	switch {
	case err != nil:
		return nil, err
	case len(config.lockOptions) > 0:
		return nil, fmt.Errorf("%s applies to locks only; Explore has no use for it", config.lockOptions[0])
	case config.replay != nil:
		return nil, errors.New("the replay token is from Run or Check, not from Explore")
	}
	return config, nil
}

// configure returns the configuration of a call of Run or Check.
func configure(c call, options []Option) (*config, error) {
	config, err := applyOptions(c, options)
	switch {
	case err != nil:
		return nil, err
	case config.lockFree:
		return nil, errors.New("LockFree applies to Explore only; for a lock, use SuspendSafe")
	case config.schedule != nil:
		return nil, errors.New("the replay token is from Explore, not from Run or Check")
	case config.replay != nil:
		config.only, config.skip = []Scenario{config.replay.scenario}, nil
	}
	if !slices.ContainsFunc(Scenarios(), config.chosen) {
		return nil, errors.New("the options leave no scenario to run")
	}
	return config, nil
}

// Validate returns the error that [Check] would give for these options, without running anything.
func Validate(options ...Option) error {
	_, err := configure(call{}, options)
	return err
}

func (c *config) chosen(s Scenario) bool {
	return (c.only == nil || slices.Contains(c.only, s)) && !slices.Contains(c.skip, s) && !c.unclaimed(s)
}

// unclaimed reports whether s is left out only because nothing says that the lock makes its promise.
func (c *config) unclaimed(s Scenario) bool {
	return s.optional() && !c.suspendSafe && c.only == nil && !slices.Contains(c.skip, s) && !slices.Contains(c.expected, s)
}

func addScenarios(option string, named []Scenario, list func(*config) *[]Scenario) Option {
	return func(c *config) error {
		if len(named) == 0 {
			return fmt.Errorf("%s needs at least one scenario", option)
		}
		c.lockOptions = append(c.lockOptions, option)
		expanded, err := expand(named)
		*list(c) = append(*list(c), expanded...)
		return err
	}
}

// Only runs just these scenarios. They share the whole duration.
func Only(scenarios ...Scenario) Option {
	return addScenarios("Only", scenarios, func(c *config) *[]Scenario { return &c.only })
}

// Skip leaves these scenarios out.
func Skip(scenarios ...Scenario) Option {
	return addScenarios("Skip", scenarios, func(c *config) *[]Scenario { return &c.skip })
}

// ExpectFailure names promises that the lock does not make. Their violations are still
// looked for and reported, but fail nothing; nor does finding none, nor a scenario that
// one of them cuts short.
func ExpectFailure(scenarios ...Scenario) Option {
	return addScenarios("ExpectFailure", scenarios, func(c *config) *[]Scenario { return &c.expected })
}

// SuspendSafe declares that the lock keeps working while its waiters are frozen, and that its
// timed waits end while its holder is. It adds the [Suspend] scenarios and [FrozenHolder].
// Few locks promise this: [sync.Mutex] does not.
func SuspendSafe() Option {
	return func(c *config) error {
		c.suspendSafe, c.lockOptions = true, append(c.lockOptions, "SuspendSafe")
		return nil
	}
}

// AllowSkips accepts scenarios that could not run, or could not decide. Without it they
// fail, so that a machine that forbids ptrace cannot pass a lock unchecked. It is not
// needed on a system that has no way to freeze threads, such as macOS.
func AllowSkips() Option {
	return func(c *config) error {
		c.allowSkips = true
		return nil
	}
}

// Reentrant declares that the goroutine which holds the lock may lock it again.
func Reentrant() Option {
	return func(c *config) error {
		c.reentrant, c.lockOptions = true, append(c.lockOptions, "Reentrant")
		return nil
	}
}

// Duration sets the time spent probing, shared among the scenarios. The default is 4 s,
// or 1.5 s under -short. A run may take twice as long to cover the basic schedules, or on a
// very busy machine several times as long, and each scenario finishes one trial.
// A violation adds some seconds, to confirm it and to try its replay.
func Duration(d time.Duration) Option {
	return func(c *config) error {
		if d <= 0 || d > maxDuration {
			return fmt.Errorf("the duration is %v; it must be above zero and at most %v", d, maxDuration)
		}
		c.duration = d
		return nil
	}
}

// Patience sets how long a thread must be stuck before the lock is blamed. The default
// is 1.1 s. Only time in which the child's runtime is seen to run counts, and the
// patience grows to four times the slowest wait that ended by itself.
func Patience(d time.Duration) Option {
	return func(c *config) error {
		if d < minPatience || d > maxDuration {
			return fmt.Errorf("the patience is %v; it must be from %v to %v", d, minPatience, maxDuration)
		}
		c.patience = d
		return nil
	}
}

// Seed fixes the choice of trials. It cannot fix the system's scheduling: to repeat a
// violation, use [Replay].
func Seed(seed uint64) Option {
	return func(c *config) error {
		c.seed = seed
		return nil
	}
}

// Replay runs only the trial that [Violation.Replay] describes, or the schedule in a report of
// [Explore], until it fails again or the duration is over.
// The token names an instruction, so it suits only the same build.
func Replay(token string) Option {
	return func(c *config) (err error) {
		if strings.HasPrefix(token, explore.TokenPrefix) {
			c.schedule, err = explore.ParseToken(token)
		} else {
			c.replay, err = parseReplay(token)
		}
		return err
	}
}

// Progress has f called, on another goroutine, as each scenario starts.
func Progress(f func(Scenario)) Option {
	return func(c *config) error {
		if f == nil {
			return errors.New("the progress function is nil")
		}
		c.progress, c.lockOptions = f, append(c.lockOptions, "Progress")
		return nil
	}
}
