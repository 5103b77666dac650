package waitq

// A Group is one goroutine's place in several queues. It sleeps and withdraws as
// one waiter, and the first wake to reach any member ends the wait.
type Group struct {
	// In no queue, so that a member left behind in one keeps no other queue's nodes alive.
	*Waiter
	// Members are to be pushed, each on one queue.
	Members []*Waiter
}

// NewGroup returns a group of n members for the calling goroutine.
func NewGroup(n int) Group {
	g := Group{NewWaiter(), make([]*Waiter, n)}
	for i := range g.Members {
		g.Members[i] = &Waiter{leader: g.Waiter, thread: g.thread}
		g.Members[i].state.Store(uint32(i))
	}
	return g
}

// Leave returns the index of the member through which the wait ended, and lets
// the queues forget the group. Call it once, after the wait.
func (g Group) Leave() int {
	for _, w := range g.Members {
		if w.queue != nil {
			w.queue.noteWithdrawal()
		}
	}
	return int(g.state.Load() >> outcomeBits)
}
