package explore

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/threadcritical/threadcritical/stress/internal/child"
	"github.com/threadcritical/threadcritical/stress/internal/tracer"
)

// A process is one child, and what is known of it between runs.
type process struct {
	*child.Process
	tracer   *tracer.Process
	debugger *tracer.Debugger // nil where no thread can be frozen
	runs     int

	last      child.Census // at the end of the latest run
	permanent int          // goroutines that are there to stay
	old       map[int]bool // goroutines that the run under way did not start
}

// timerFunctions set a timer. Each takes its duration after this many pointers.
var timerFunctions = map[uintptr]int{
	reflect.ValueOf(time.Sleep).Pointer():           0,
	reflect.ValueOf(time.NewTimer).Pointer():        0,
	reflect.ValueOf(time.AfterFunc).Pointer():       0,
	reflect.ValueOf(time.NewTicker).Pointer():       0,
	reflect.ValueOf((*time.Timer).Reset).Pointer():  1,
	reflect.ValueOf((*time.Ticker).Reset).Pointer(): 1,
}

func (e *explorer) openProcess() error {
	if e.process != nil {
		return nil
	}
	started, itsTracer, err := e.Children.Open()
	if err != nil {
		return err
	}
	p := &process{Process: started, tracer: itsTracer, old: map[int]bool{}}
	e.process = p
	if e.result.NoFreeze == nil {
		p.debugger, e.result.NoFreeze = p.tracer.Attach(p.Thread(child.Monitor), func() { p.send(child.Mark) }, p.answered)
	}
	unreached := slices.Collect(maps.Keys(e.unentered))
	for pc, s := range e.planner.sites {
		if s.sought {
			unreached = append(unreached, pc)
		}
	}
	if err := p.set(unreached...); err != nil {
		return err
	}
	r := e.newRun(plan{})
	if _, err := r.newGoroutines(true); err != nil {
		return err
	}
	p.last = p.Census()
	p.permanent = p.last.Goroutines
	return nil
}

// detach gives up the current process, and returns it if there was one.
func (e *explorer) detach() *process {
	p := e.process
	if e.process = nil; p != nil && p.debugger != nil {
		p.debugger.Detach()
	}
	return p
}

func (e *explorer) closeProcess() error {
	if e.detach() == nil {
		return nil
	}
	return e.Children.Close()
}

func (p *process) send(op child.Op) { p.Send(child.Monitor, child.Command{Op: op}) }
func (p *process) answered() bool   { return p.Idle(child.Monitor) }

func (p *process) set(pcs ...uintptr) error {
	if p.debugger == nil {
		return nil
	}
	return p.debugger.Set(pcs...)
}

func (p *process) clear(pcs ...uintptr) error {
	if p.debugger == nil {
		return nil
	}
	return p.debugger.Clear(pcs...)
}

// nextHit is [tracer.Debugger.Wait], for a process that may have no debugger.
func (p *process) nextHit(limit time.Duration, done func() bool) (tracer.Hit, bool, error) {
	if p.debugger != nil {
		return p.debugger.Wait(limit, done)
	}
	if _, exited := p.Exit(0); exited {
		return tracer.Hit{}, false, tracer.ErrExited
	}
	p.Wait(limit, done)
	return tracer.Hit{}, false, nil
}

// errUnresponsive abandons a run in which the child's runtime has all but stopped.
var errUnresponsive = errors.New("the child process stopped responding")
