package lockorder

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

type arrow struct {
	from, to int
	void     bool
}

func (a *arrow) Void() bool { return a.void }

func ExampleGraph() {
	var g Graph[int, *arrow]
	g.Add(1, 2, &arrow{from: 1, to: 2})
	g.Add(2, 3, &arrow{from: 2, to: 3})
	for _, a := range g.Add(3, 1, &arrow{from: 3, to: 1}) {
		fmt.Println(a.from, "before", a.to)
	}
	// Output:
	// 1 before 2
	// 2 before 3
}

// distance returns the length of a shortest path, or 0 if there is none.
func distance(arrows []*arrow, from, to int) int {
	steps := map[int]int{from: 0}
	for queue := []int{from}; len(queue) > 0; queue = queue[1:] {
		for _, a := range arrows {
			if _, seen := steps[a.to]; !seen && a.from == queue[0] {
				steps[a.to] = steps[a.from] + 1
				queue = append(queue, a.to)
			}
		}
	}
	return steps[to]
}

func TestAddAgreesWithAPlainSearch(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		var g Graph[int, *arrow]
		var arrows []*arrow
		n := 3 + random.IntN(40)
		for range 400 {
			from, to := random.IntN(n), random.IntN(n)
			switch choice := random.IntN(20); {
			case choice == 0 || from == to:
				dead := func(v int) bool { return v == from || v == to }
				g.Prune(dead)
				arrows = slices.DeleteFunc(arrows, func(a *arrow) bool { return dead(a.from) || dead(a.to) })
				require.False(t, slices.ContainsFunc(slices.Collect(maps.Values(g.edges)), func(e *edge[*arrow]) bool {
					return dead(e.label.from) || dead(e.label.to)
				}), "seed %d", seed)
			case choice < 4 && len(arrows) > 0:
				i := random.IntN(len(arrows))
				arrows[i].void = true
				arrows = slices.Delete(arrows, i, i+1)
			default:
				added := &arrow{from: from, to: to}
				path, at := g.Add(from, to, added), to
				require.Len(t, path, distance(arrows, to, from), "seed %d", seed)
				for _, a := range path {
					require.True(t, a.from == at && !a.void, "seed %d", seed)
					at = a.to
				}
				if path == nil && distance(arrows, from, to) != 1 {
					arrows = append(arrows, added)
				}
			}
		}
	}
}

func TestRanksRiseAlongTheListWhereverPlacesAreInserted(t *testing.T) {
	for name, choose := range map[string]func(l *list, last *place) *place{
		"front":  func(l *list, _ *place) *place { return &l.head },
		"back":   func(l *list, _ *place) *place { return l.head.prev },
		"middle": func(_ *list, last *place) *place { return []*place{last, last.prev}[last.label>>7&1] },
	} {
		var l list
		l.init()
		places, last := make([]place, 20_000), &l.head
		for i := range places {
			choose(&l, last).insert(&places[i])
			last = &places[i]
			require.True(t, l.rank(last.prev) < l.rank(last), name)
		}
		for p := l.head.next; p != &l.head; p = p.next {
			require.True(t, l.rank(p.prev) < l.rank(p), name)
		}
	}
}
