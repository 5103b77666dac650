package waitq

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// A test cannot step the system's clock. But every timeout is a Limit, and package
// time ignores the wall clock between two times that both have a monotonic reading.
func TestDeadlinesIgnoreStepsOfTheWallClock(t *testing.T) {
	year := For(365 * 24 * time.Hour)
	for _, limit := range []Limit{For(time.Second), year, year.Within(time.Second)} {
		assert.Contains(t, limit.deadline.String(), " m=+")
	}
}
