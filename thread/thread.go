package thread

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/threadcritical/threadcritical/thread/internal/osthread"
)

// Errors for a request that does not fit the thread's state. Test for them with [errors.Is].
var (
	ErrStarted      = errors.New("already started")
	ErrNotStarted   = errors.New("not started")
	ErrFinished     = errors.New("already finished")
	ErrNotSuspended = errors.New("not suspended")
	ErrSelf         = errors.New("a thread cannot wait for itself")
)

// ErrInterrupted is the cause that stands in for nil in [Thread.Interrupt].
var ErrInterrupted = errors.New("thread: interrupted")

// MaxThreads is the most threads that Start keeps running at once. Go kills a process
// that reaches 10,000 OS threads; the rest are left for the runtime and system calls.
const MaxThreads = 8000

var (
	lastID  atomic.Uint64
	spawned atomic.Int32
)

// A Thread is a function with an OS thread to itself. Get one from [New] or [Attach],
// and do not copy it. Any goroutine may call any method, except those marked
// "on the thread itself", which panic elsewhere.
type Thread struct {
	word      atomic.Uint32 // See state.go.
	interrupt atomic.Pointer[error]
	wake      chan struct{} // Tells the thread that word has changed. Only the thread receives.
	stopped   signal        // Tells suspenders that the thread has stopped or finished.

	id      uint64
	run     func(*Thread) error
	options Options
	started atomic.Bool
	host    atomic.Pointer[host] // Nil until the thread has an OS thread.
	done    chan struct{}
	err     error // Set before doneBit.

	settings settings
	calls    callQueue

	// Guarded by suspendMu.
	granted    atomic.Int32 // Suspensions in force, a group's included. Read without the lock.
	direct     int          // Those of them that Thread.Resume may undo.
	suspending bool         // The thread is in Suspend, waiting for others to stop.

	// Used only on the thread itself.
	blockDepth int  // Calls of block that unblock has not undone.
	inCall     bool // A bound call is running, so Safepoint must not begin another.
}

// New returns an unstarted thread that will call run. If run is nil, the thread
// serves bound calls until it is interrupted, as [Thread.Serve] does.
//
// A panic in run ends the program, as on any goroutine. [runtime.Goexit] ends the thread.
func New(run func(*Thread) error, options Options) *Thread {
	if run == nil {
		run = func(t *Thread) error { return t.Serve(context.Background()) }
	}
	options.Affinity = slices.Clone(options.Affinity)
	t := &Thread{
		id:      lastID.Add(1),
		run:     run,
		options: options,
		wake:    make(chan struct{}, 1),
		done:    make(chan struct{}),
	}
	t.settings.name.Store(&t.options.Name)
	t.word.Store(stoppedBit)
	return t
}

// Start gives t an OS thread of its own, and returns once the options are in force there.
// The OS thread ends with t, and does not keep the process alive.
//
// If the first Start fails, t is done without having run, and Join returns the same error.
// A thread that is suspended before Start, or whose group is, waits for Resume before it runs.
func (t *Thread) Start() error {
	t.mustBeMade("Start")
	if t.started.Swap(true) {
		return t.fail("Start", ErrStarted)
	}
	if err := t.spawn(); err != nil {
		err = t.fail("Start", err)
		t.finish(err)
		return err
	}
	return nil
}

func (t *Thread) spawn() error {
	if err := t.options.check(); err != nil {
		return err
	}
	release := func() { spawned.Add(-1) }
	if spawned.Add(1) > MaxThreads {
		release()
		return fmt.Errorf("%d threads are running, which is the limit", MaxThreads)
	}
	ready := make(chan error, 1)
	err := osthread.Spawn(t.options.StackSize, func() {
		err := t.bindCaller()
		ready <- err
		if err == nil {
			t.runToEnd(release)
		}
	})
	if err == nil {
		err = <-ready
	}
	if err != nil {
		release()
	}
	return err
}

// Attach adopts the calling goroutine and its OS thread, such as a C server's worker
// or the main thread, for as long as run takes, and returns run's error. A nil run is as for [New].
//
// Attach undoes changes of name, priority and affinity before it returns. If it cannot, as with
// a lowered priority on Linux, the goroutine stays locked, so that Go never lends the thread to another.
// On Linux, a goroutine that is not locked yet may first be moved to another OS thread.
//
// Attach fails on a goroutine that already is a thread, and with a StackSize.
func Attach(run func(*Thread) error, options Options) error {
	if current := Current(); current != nil {
		return current.fail("Attach", ErrStarted)
	}
	t := New(run, options)
	t.started.Store(true)
	if options.StackSize != 0 {
		return t.fail("Attach", fmt.Errorf("a stack size for a thread that has its stack: %w", errors.ErrUnsupported))
	}
	if err := t.options.check(); err != nil {
		return t.fail("Attach", err)
	}
	t.settings.attached, t.settings.mustNotEnd = true, osthread.Lock()
	defer func() {
		if t.settings.restore() {
			runtime.UnlockOSThread()
		}
	}()
	if err := t.bindCaller(); err != nil {
		return t.fail("Attach", err)
	}
	// The caller may recover from a panic, so the thread must be done even then.
	err := errPanicked
	defer func() { t.finish(err) }()
	t.unblock()
	err = t.run(t)
	return err
}

var (
	errExited   = errors.New("thread: the function called runtime.Goexit")
	errPanicked = errors.New("thread: the function panicked or called runtime.Goexit")
)

// bindCaller makes the caller's goroutine and OS thread t's. It leaves t stopped.
func (t *Thread) bindCaller() error {
	h := callerAsHost()
	if err := t.settings.apply(h, &t.options); err != nil {
		return err
	}
	t.blockDepth = 1
	t.host.Store(h)
	register(t)
	t.options.Group.add(t)
	return nil
}

// runToEnd runs the function of a started thread, then release, and finishes.
func (t *Thread) runToEnd(release func()) {
	err := errExited
	defer func() {
		// Join must not return, or main could exit before the panic is printed.
		if value := recover(); value != nil {
			panic(value)
		}
		if t.host.Load().globalDepth() > 0 {
			finishedHolder.Store(t)
		}
		release()
		t.finish(err)
	}()
	t.unblock()
	err = t.run(t)
}

func (t *Thread) finish(err error) {
	t.err = err
	t.settings.retire()
	t.options.Group.remove(t) // First, so that a group never waits for a member that is done.
	t.word.Or(doneBit)
	t.stopped.broadcast()
	unregister(t)
	t.refuseCalls()
	close(t.done)
}

// Join waits until t is done and returns its function's error, or ctx.Err() if ctx
// ends first. Any number of goroutines may join. The OS thread exits just afterwards.
func (t *Thread) Join(ctx context.Context) error {
	t.mustBeMade("Join")
	self := Current()
	switch {
	case !t.started.Load():
		return t.fail("Join", ErrNotStarted)
	case t == self:
		return t.fail("Join", ErrSelf)
	}
	if self != nil {
		self.block()
		defer self.unblock()
	}
	select {
	case <-t.done:
	case <-ctx.Done():
		if t.State() != Done {
			return ctx.Err()
		}
	}
	return t.err
}

// Done returns a channel that is closed when t is done.
func (t *Thread) Done() <-chan struct{} { return t.done }

// ID returns t's number. They count up from 1 and are never reused.
func (t *Thread) ID() uint64 { return t.id }

// OSID returns the system's id for t's OS thread, which another thread may get once t is done.
// It is 0 before Start, and on systems other than Linux, Windows and macOS.
func (t *Thread) OSID() int64 {
	if h := t.host.Load(); h != nil {
		return h.osid
	}
	return 0
}

// String returns t's ID and quoted name.
func (t *Thread) String() string { return label(t.id, t.Name()) }

func label(id uint64, name string) string {
	if name == "" {
		return fmt.Sprintf("thread %d", id)
	}
	return fmt.Sprintf("thread %d %.64q", id, name)
}

func (t *Thread) fail(call string, err error) error {
	return fmt.Errorf("%v: %s: %w", t, call, err)
}

func (t *Thread) mustBeMade(call string) {
	if t == nil || t.id == 0 {
		panic("thread: " + call + " on a Thread that did not come from New or Attach")
	}
}

func (t *Thread) refuseNil(call string) { panic(t.String() + ": " + call + ": nil function") }
