//go:build !race

package child

func raceCount() int { return 0 }

func withoutOrdering(f func()) { f() }
