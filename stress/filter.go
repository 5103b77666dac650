package stress

import (
	"regexp"
	"slices"
	"strings"
)

// subtestSelected reports whether -run and -skip let the subtest with this full name run.
// Package testing answers that only by running it, and the time must be shared out first.
func subtestSelected(name string) bool {
	return selectedBy(testFlag("run"), testFlag("skip"), name)
}

func selectedBy(run, skip, name string) bool {
	levels := strings.Split(name, "/")
	matches := func(patterns []string) bool {
		for i, pattern := range patterns[:min(len(patterns), len(levels))] {
			// Package testing has checked the pattern, and writes spaces in names as underscores.
			if ok, _ := regexp.MatchString(strings.ReplaceAll(pattern, " ", "_"), levels[i]); !ok {
				return false
			}
		}
		return true
	}
	skips := func(patterns []string) bool { return skip != "" && len(patterns) <= len(levels) && matches(patterns) }
	return slices.ContainsFunc(splitFilter(run), matches) && !slices.ContainsFunc(splitFilter(skip), skips)
}

// splitFilter splits a filter into its alternatives, and each of those into a pattern for
// each level of subtests. A bar or slash inside brackets or parentheses belongs to its pattern.
func splitFilter(filter string) (alternatives [][]string) {
	var patterns []string
	start, brackets, parentheses := 0, 0, 0
	for i := 0; i < len(filter); i++ {
		switch c := filter[i]; {
		case c == '\\':
			i++
		case c == '[':
			brackets++
		case c == ']':
			brackets = max(brackets-1, 0)
		case brackets > 0:
		case c == '(':
			parentheses++
		case c == ')':
			parentheses--
		case parentheses == 0 && (c == '/' || c == '|'):
			patterns, start = append(patterns, filter[start:i]), i+1
			if c == '|' {
				alternatives, patterns = append(alternatives, patterns), nil
			}
		}
	}
	return append(alternatives, append(patterns, filter[start:]))
}
