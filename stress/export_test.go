package stress

import (
	"slices"
	"time"
)

// DefaultShare returns the least time that s gets in a run with no options.
func DefaultShare(s Scenario) time.Duration {
	all := specs()
	return all[slices.Index(Scenarios(), s)].share(defaultDuration, all)
}

var (
	TestArgs       = testArgs
	CheckedNothing = Result.checkedNothing
)
