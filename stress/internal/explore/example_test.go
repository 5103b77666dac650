package explore_test

import (
	"fmt"

	"github.com/threadcritical/threadcritical/stress/internal/explore"
)

func ExampleParseToken() {
	schedule, err := explore.ParseToken("explore;first")
	fmt.Println(schedule.FirstRun, len(schedule.Freezes), err)
	// Output: true 0 <nil>
}
