// Package lockorder keeps a directed graph free of cycles while edges are added to it.
//
// The vertices stand in a list in which every edge points forward, so most new edges
// need no search. One that points backward starts a search from each end, among the
// vertices in between. The search that ends first has found either a cycle or the
// vertices that must move, so the cost follows the smaller side.
package lockorder

import (
	"cmp"
	"maps"
	"slices"
)

// A Label is what the caller keeps with an edge.
type Label interface {
	// Void reports whether the edge has been withdrawn. Once true, it must stay so.
	Void() bool
}

// A Graph has no cycle. The zero Graph is empty. It is not safe for concurrent use.
type Graph[K comparable, L Label] struct {
	vertices map[K]*vertex[L]
	edges    map[[2]*vertex[L]]*edge[L]
	order    list
}

type direction int

const forward, backward direction = 0, 1

type vertex[L Label] struct {
	place
	edges [2][]*edge[L] // By direction.
}

type edge[L Label] struct {
	leadsTo [2]*vertex[L] // By direction.
	label   L
}

// Add adds an edge, unless it is there already or would close a cycle. In that case it
// returns the labels of a shortest path that leads back from to to from.
//
// Preconditions: from != to.
func (g *Graph[K, L]) Add(from, to K, label L) (path []L) {
	if g.vertices == nil {
		g.vertices, g.edges = map[K]*vertex[L]{}, map[[2]*vertex[L]]*edge[L]{}
		g.order.init()
	}
	source := g.vertex(from, &g.order.head)
	target := g.vertex(to, g.order.head.prev)
	ends := [2]*vertex[L]{forward: target, backward: source}
	e := g.edges[ends]
	if e != nil && !e.label.Void() {
		return nil
	}
	if g.order.rank(&source.place) > g.order.rank(&target.place) {
		if path = g.reorder(ends); path != nil {
			return path
		}
	}
	if e == nil {
		e = &edge[L]{leadsTo: ends}
		g.edges[ends] = e
		source.edges[forward] = append(source.edges[forward], e)
		target.edges[backward] = append(target.edges[backward], e)
	}
	e.label = label
	return nil
}

// vertex returns the vertex of key. If that is new, it is put behind after.
func (g *Graph[K, L]) vertex(key K, after *place) *vertex[L] {
	v := g.vertices[key]
	if v == nil {
		v = new(vertex[L])
		g.vertices[key] = v
		after.insert(&v.place)
	}
	return v
}

// reorder makes an edge with these ends point forward, or returns the path that prevents it.
func (g *Graph[K, L]) reorder(ends [2]*vertex[L]) []L {
	for budget := 8; ; budget *= 4 {
		for _, d := range []direction{forward, backward} {
			goal := ends[1-d]
			reached, finished := g.search(ends[d], goal, d, budget)
			if reached[goal] != nil {
				return pathTo(goal, d, reached)
			}
			if finished {
				g.movePast(goal, d, reached)
				return nil
			}
		}
	}
}

// search finds the vertices that start leads to without passing goal in the list, each
// with the edge by which it was reached. It gives up after budget edges.
func (g *Graph[K, L]) search(start, goal *vertex[L], d direction, budget int) (reached map[*vertex[L]]*edge[L], finished bool) {
	reached = map[*vertex[L]]*edge[L]{start: nil}
	limit := g.order.rank(&goal.place)
	for queue := []*vertex[L]{start}; len(queue) > 0 && reached[goal] == nil; queue = queue[1:] {
		for _, e := range queue[0].edges[d] {
			if budget--; budget < 0 {
				return reached, false
			}
			v := e.leadsTo[d]
			rank := g.order.rank(&v.place)
			if d == forward && rank > limit || d == backward && rank < limit || e.label.Void() {
				continue
			}
			if _, seen := reached[v]; !seen {
				reached[v] = e
				queue = append(queue, v)
			}
		}
	}
	return reached, true
}

func pathTo[L Label](goal *vertex[L], d direction, reached map[*vertex[L]]*edge[L]) (path []L) {
	for e := reached[goal]; e != nil; e = reached[e.leadsTo[1-d]] {
		path = append(path, e.label)
	}
	if d == forward {
		slices.Reverse(path)
	}
	return path
}

// movePast puts the reached vertices just past goal, in the order that they had.
func (g *Graph[K, L]) movePast(goal *vertex[L], d direction, reached map[*vertex[L]]*edge[L]) {
	moving := slices.SortedFunc(maps.Keys(reached), func(a, b *vertex[L]) int {
		return cmp.Compare(g.order.rank(&a.place), g.order.rank(&b.place))
	})
	for _, v := range moving {
		v.remove()
	}
	after := &goal.place
	if d == backward {
		after = goal.prev
	}
	for _, v := range moving {
		after.insert(&v.place)
		after = &v.place
	}
}

// Prune removes the vertices that are dead, with their edges, and returns how many of both.
func (g *Graph[K, L]) Prune(dead func(K) bool) (removed int) {
	vertices, edges := len(g.vertices), len(g.edges)
	bereft := map[*vertex[L]]bool{}
	for key, v := range g.vertices {
		if !dead(key) {
			continue
		}
		delete(g.vertices, key)
		v.remove()
		for d, edges := range v.edges {
			for _, e := range edges {
				if other := e.leadsTo[d]; !other.removed() {
					delete(g.edges, e.leadsTo)
					bereft[other] = true
				}
			}
		}
	}
	for v := range bereft {
		for d, edges := range v.edges {
			edges = slices.DeleteFunc(edges, func(e *edge[L]) bool { return e.leadsTo[d].removed() })
			v.edges[d] = append([]*edge[L](nil), edges...)
		}
	}
	g.vertices, g.edges = shrink(g.vertices, vertices), shrink(g.edges, edges)
	return vertices - len(g.vertices) + edges - len(g.edges)
}

// shrink copies m if it has lost half of its former size, since a map never gives memory back.
func shrink[K comparable, V any](m map[K]V, former int) map[K]V {
	if 2*len(m) >= former {
		return m
	}
	return maps.Collect(maps.All(m))
}
