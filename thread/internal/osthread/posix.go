//go:build linux || darwin

package osthread

import (
	"math"
	"unicode/utf8"
)

// cut shortens name to at most limit bytes without splitting a character.
func cut(name string, limit int) string {
	if len(name) <= limit {
		return name
	}
	for limit > 0 && !utf8.RuneStart(name[limit]) {
		limit--
	}
	return name[:limit]
}

// nearestLevel converts a distance above the process's priority to a level.
func nearestLevel(distance, perLevel int) int {
	return min(max(int(math.Round(float64(distance)/float64(perLevel))), -2), 2)
}
