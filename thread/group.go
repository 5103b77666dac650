package thread

import (
	"context"
	"fmt"
	"slices"
)

// A Group is a set of threads that can be stopped together, as for a garbage collection.
// A thread belongs to its [Options].Group from Start or Attach until it is done.
// The zero Group is ready to use. Do not copy one in use.
type Group struct {
	_ noCopy

	// Guarded by suspendMu.
	members     []*Thread
	suspensions []*suspension // Requested and not yet withdrawn, whether granted or not.
}

// noCopy makes go vet flag copies.
type noCopy struct{}

func (*noCopy) Lock()   {}
func (*noCopy) Unlock() {}

// Suspend stops the world: it returns once every member but the caller has stopped or finished.
// Threads that join before the matching [Group.Resume] wait too. Suspensions are counted,
// and keep out no other suspender unless that is a member.
//
// If ctx ends first, no member is left suspended, and the error names one that did
// not stop and wraps ctx.Err(). Of two members that call Suspend at once, one goes first.
func (g *Group) Suspend(ctx context.Context) error {
	if g == nil {
		panic("thread: Suspend on a nil Group")
	}
	s := suspension{caller: Current(), group: g}
	return s.run(ctx)
}

// Resume undoes one [Group.Suspend]: the caller's if it made one, or else the latest.
// It never waits for a member, and fails with [ErrNotSuspended] if none is in force.
func (g *Group) Resume() error {
	caller := Current()
	suspendMu.Lock()
	defer suspendMu.Unlock()
	var chosen *suspension
	for _, s := range slices.Backward(g.suspensions) {
		if s.granted && s.caller == caller {
			chosen = s
			break
		}
		if s.granted && chosen == nil {
			chosen = s
		}
	}
	if chosen == nil {
		return fmt.Errorf("thread group: Resume: %w", ErrNotSuspended)
	}
	chosen.withdraw()
	return nil
}

// Threads returns the members, in the order in which they joined.
func (g *Group) Threads() []*Thread {
	suspendMu.Lock()
	defer suspendMu.Unlock()
	return slices.Clone(g.members)
}

// forget takes s out of g.suspensions. It looks from the back, where nested suspensions end.
//
// Preconditions: the caller holds suspendMu, and s is there.
func (g *Group) forget(s *suspension) {
	i := len(g.suspensions) - 1
	for g.suspensions[i] != s {
		i--
	}
	g.suspensions = slices.Delete(g.suspensions, i, i+1)
}

// add puts t, which is stopped, under every suspension that g has. g may be nil.
func (g *Group) add(t *Thread) {
	if g == nil {
		return
	}
	suspendMu.Lock()
	defer suspendMu.Unlock()
	g.members = append(g.members, t)
	for _, s := range g.suspensions {
		t.word.Add(1)
		if s.granted {
			t.granted.Add(1)
		}
	}
}

// remove takes t out of g, if it got as far as joining. g may be nil.
func (g *Group) remove(t *Thread) {
	if g == nil {
		return
	}
	suspendMu.Lock()
	defer suspendMu.Unlock()
	g.members = slices.DeleteFunc(g.members, func(member *Thread) bool { return member == t })
}
