package child

import (
	"runtime"
	"runtime/metrics"
	"sync/atomic"
	"testing"
)

// A bodyServer runs a body, each time as a subtest, and watches the goroutines.
type bodyServer struct {
	t    *testing.T
	body func(testing.TB)
	link *link

	open          bool // a run has been started and not ended
	end           chan struct{}
	ended         chan Census
	failedAlready bool // the test had failed before it came here

	endedRuns atomic.Uint32 // orders the runs before the end of the test, for the race detector

	scheduler     []metrics.Sample
	startedBefore uint64 // goroutines, by the start of the run
	leftBefore    int    // goroutines, at the last collection
}

// The indexes of bodyServer.scheduler.
const (
	running = iota
	runnable
	notInGo
	created
)

// ServeBody makes this process the child that its parent is waiting for, with a monitor that runs
// body as a subtest of t. It returns when the parent calls [Process.End]: let the process end then.
func ServeBody(t *testing.T, body func(testing.TB)) {
	s := &bodyServer{
		t: t, body: body, end: make(chan struct{}), ended: make(chan Census), failedAlready: t.Failed(),
		scheduler: []metrics.Sample{
			running:  {Name: "/sched/goroutines/running:goroutines"},
			runnable: {Name: "/sched/goroutines/runnable:goroutines"},
			notInGo:  {Name: "/sched/goroutines/not-in-go:goroutines"},
			created:  {Name: "/sched/goroutines-created:goroutines"},
		},
	}
	serve(func(link *link) {
		s.link = link
		collectBeyond(1 << 30) // One run may make more garbage than the machine has memory.
		ready := make(chan struct{})
		go s.monitor(ready)
		<-ready
	})
	s.endedRuns.Load()
}

func (s *bodyServer) monitor(ready chan struct{}) {
	runtime.LockOSThread()
	m := &s.link.shared.mailboxes[Monitor]
	m.thread.Store(uint32(threadID()))
	close(ready)
	for number := uint32(1); ; number++ {
		s.link.awaitCommand(Monitor, number)
		m.started.Store(number)
		s.execute(m.command.Op)
		s.link.finishCommand(Monitor, number)
	}
}

func (s *bodyServer) execute(op Op) {
	shared := &s.link.shared.body
	switch op {
	case Mark:
		callBegins()
		callEnds()
	case StartBody:
		s.start()
	case EndBody:
		census := s.census()
		s.open = false
		s.end <- struct{}{}
		outcome := <-s.ended
		s.endedRuns.Add(1)
		census.Failed, census.Skipped = outcome.Failed, outcome.Skipped
		shared.census = census
	case Count:
		shared.census = s.census()
	case DumpAll:
		shared.dumpSize = runtime.Stack(shared.dump[:], true)
		shared.census = s.census()
	case Collect:
		s.collect()
	}
}

// ownGoroutines is how many goroutines a run takes: one that calls Run, and the subtest's.
const ownGoroutines = 2

func (s *bodyServer) start() {
	// Goroutines that wait for a finalizer would pile up, and make every dump slow.
	const goroutinesBetweenCollections = 256
	if collectIfGrown(); runtime.NumGoroutine() > s.leftBefore+goroutinesBetweenCollections {
		s.collect()
	}
	metrics.Read(s.scheduler)
	s.open, s.startedBefore = true, s.scheduler[created].Value.Uint64()+ownGoroutines
	go func() {
		var outcome Census
		defer func() { // Run does not return if the body calls FailNow on the outer test.
			outcome.Failed = outcome.Failed || s.t.Failed() && !s.failedAlready
			s.ended <- outcome
		}()
		outcome.Failed = !s.t.Run("run", func(t *testing.T) {
			// The last clean-up keeps the subtest open for goroutines that are frozen when the body returns.
			t.Cleanup(func() {
				outcome.Skipped = t.Skipped()
				s.link.shared.body.returned.Store(true)
				s.link.notifyParent()
				<-s.end
			})
			s.body(t)
		})
	}()
}

func (s *bodyServer) collect() {
	runtime.GC()
	s.leftBefore = runtime.NumGoroutine()
}

func (s *bodyServer) census() (c Census) {
	// Two looks, since one can miss a goroutine that wakes another and then blocks.
	for range 2 {
		frozen := s.link.shared.body.frozen.Load()
		metrics.Read(s.scheduler)
		active := s.scheduler[running].Value.Uint64() + s.scheduler[runnable].Value.Uint64()
		c.Running = c.Running || active > uint64(frozen)+1 // The monitor is one.
		c.InSyscalls = max(c.InSyscalls, int(s.scheduler[notInGo].Value.Uint64()))
	}
	if c.Goroutines = runtime.NumGoroutine(); s.open {
		c.Goroutines -= ownGoroutines
		c.Started = int(int64(s.scheduler[created].Value.Uint64() - s.startedBefore))
	}
	return c
}
