package lockorder

import "math"

// A list tells in constant time which of two places comes first. Each has a label, and
// the labels rise around the ring from the head's, modulo 2^64. An insertion relabels
// O(log n) places on average (Dietz and Sleator, 1987).
type list struct{ head place }

type place struct {
	prev, next *place
	label      uint64
}

func (l *list) init() { l.head.prev, l.head.next = &l.head, &l.head }

// rank is less for an earlier place. It holds until the next insertion.
func (l *list) rank(p *place) uint64 { return p.label - l.head.label }

// insert puts added behind p.
func (p *place) insert(added *place) {
	// Find the nearest stretch that is sparse enough, and spread its places evenly.
	end, n := p.next, uint64(1)
	for p.gapTo(end) <= n*n {
		end, n = end.next, n+1
	}
	for q, step := p.next, p.gapTo(end)/n; q != end; q = q.next {
		q.label = q.prev.label + step
	}
	*added = place{prev: p, next: p.next, label: p.label + p.gapTo(p.next)/2}
	p.next.prev = added
	p.next = added
}

func (p *place) gapTo(q *place) uint64 {
	if q == p {
		return math.MaxUint64 // All the way round.
	}
	return q.label - p.label
}

func (p *place) remove() {
	p.prev.next, p.next.prev = p.next, p.prev
	p.prev, p.next = nil, nil
}

func (p *place) removed() bool { return p.next == nil }
