package stress

import (
	"fmt"

	"github.com/threadcritical/threadcritical/stress/internal/child"
)

// reentrancy runs the schedules of Exclusion, with each holder locking once more before it unlocks.
func (d *runner) reentrancy() error {
	if err := d.runTrial(0, d.reenterBeforeWaiter); err != nil {
		return err
	}
	return d.interleaveThenRunFreely()
}

func (d *runner) reenterBeforeWaiter() error {
	if err := d.do(child.Holder, lock); err != nil {
		return err
	}
	return d.begin(child.Bystander, lock)
}

// reenter has a holder lock and unlock again. Nobody may get in by that Unlock.
func (d *runner) reenter(a child.Actor) error {
	waiters, method := d.busy(), d.anyMethod(a, writing, allMethods)
	d.send(a, child.Command{Op: child.Reenter, Method: method})
	complaint := fmt.Sprintf("The %v held the lock, and could not take it again with %v", a, method)
	if err := d.expect(Reentrancy, 2*d.patience(), d.idle(a), complaint); err != nil {
		return err
	}
	return d.settle(waiters...)
}
