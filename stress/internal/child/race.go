//go:build race

package child

import "runtime"

func raceCount() int { return runtime.RaceErrors() }

// withoutOrdering runs f so that the race detector takes nothing in it for synchronisation.
func withoutOrdering(f func()) {
	runtime.RaceDisable()
	defer runtime.RaceEnable()
	f()
}
