package stress

import "time"

// DefaultShare returns the least time that s gets in a run of the default duration.
func DefaultShare(s Scenario) time.Duration {
	weights := 0
	for _, spec := range specs() {
		weights += spec.weight
	}
	return s.spec().share(defaultDuration, weights)
}

var (
	TestArgs       = testArgs
	SelectedBy     = selectedBy
	CheckedNothing = Result.checkedNothing
)

const DefaultDuration = defaultDuration
