package stress

import "testing"

type Exploration = exploration

// ExploreQuietly is Explore, but returns the outcome and fails nothing.
func ExploreQuietly(t *testing.T, body func(testing.TB), options ...Option) (*Exploration, error) {
	return exploreBody(t, body, options)
}
