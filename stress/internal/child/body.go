package child

import "sync/atomic"

// The commands for the [Monitor] of a child that has called [ServeBody].
const (
	Mark      Op = iota + 1<<8 // make an empty call that a tracer can find
	StartBody                  // start a run of the body
	EndBody                    // end a run whose body has returned, and take a census
	Count                      // take a census
	DumpAll                    // record every goroutine's stack, which stops the world, and take a census
	Collect                    // collect garbage, so that finalizers run
)

// A Census is what the goroutines were doing when the monitor last looked.
type Census struct {
	// Running is set if any goroutine that is not frozen was running, or ready to.
	Running bool
	// InSyscalls counts those in a system call or in C, and Goroutines all but those that run the body itself.
	InSyscalls, Goroutines int
	// Started counts the goroutines that the latest run has started.
	Started int
	// Failed and Skipped are how the body's test ended. Only EndBody sets them.
	Failed, Skipped bool
}

// bodyShared is the part of the shared memory that concerns a body.
type bodyShared struct {
	frozen   atomic.Uint32 // how many threads are
	returned atomic.Bool   // the body and its clean-ups are over
	census   Census
	dumpSize int
	dump     [4 << 20]byte // only the pages that are used take memory
}

// StartBody has the idle monitor start a run of the body. [Process.Output] starts afresh.
func (c *Process) StartBody() {
	c.output.forgetExcerpt()
	c.link.shared.body.returned.Store(false)
	c.Send(Monitor, Command{Op: StartBody})
}

// BodyReturned reports whether the body of the latest run has returned.
func (c *Process) BodyReturned() bool { return c.link.shared.body.returned.Load() }

// SetFrozen tells the monitor how many threads are frozen. To the runtime they are running.
func (c *Process) SetFrozen(threads int) { c.link.shared.body.frozen.Store(uint32(threads)) }

// Census returns the latest census. The monitor must be idle.
func (c *Process) Census() Census { return c.link.shared.body.census }

// Goroutines returns the goroutines of the latest DumpAll, less the harness's own.
func (c *Process) Goroutines() []Goroutine {
	body := &c.link.shared.body
	return parseDump(string(body.dump[:body.dumpSize]))
}
