package tracer

import (
	"math/rand/v2"
	"time"

	"golang.org/x/sys/windows"
)

// maxMisses is how many samples in a row may fall outside the lock before a walk gives up.
const maxMisses = 50

// A sampler lets the thread run for a moment and suspends it, until it is found in
// the lock's code or asleep.
type sampler struct {
	thread    Thread
	process   *Process
	options   WalkOptions
	suspended bool
}

// Walk prepares to follow the next call that thread tid makes.
func (p *Process) Walk(tid int, options WalkOptions) (Walker, error) {
	t, err := p.thread(tid)
	if err != nil {
		return nil, err
	}
	return &sampler{thread: t, process: p, options: options}, nil
}

func (s *sampler) SkipTo(Stop) (Stop, error) { return s.Next(nil) }

func (s *sampler) Poll() error { return nil }

func (s *sampler) Release() error {
	if !s.suspended {
		return nil
	}
	s.suspended = false
	return s.thread.Resume()
}

func (s *sampler) Next(linger func() error) (Stop, error) {
	for misses, start := 0, time.Now(); misses < maxMisses && time.Since(start) < MoveLimit; {
		if err := s.Release(); err != nil {
			return Stop{}, ErrExited
		}
		for range rand.N(4) {
			_ = windows.SleepEx(0, false)
		}
		calling := s.options.Calling()
		pc, err := s.thread.Suspend()
		if err != nil {
			return Stop{}, ErrExited
		}
		s.suspended = true
		switch {
		case s.options.Returned():
			return Stop{State: Returned}, nil
		case !calling:
		case s.process.InLock(pc):
			return Stop{State: Frozen, PC: pc}, nil
		case !Waiting(pc):
			misses++
		case linger == nil:
			return Stop{State: Asleep}, nil
		default:
			if err := s.Release(); err != nil {
				return Stop{}, ErrExited
			}
			if err := linger(); err != nil {
				return Stop{}, err
			}
			linger = nil
		}
	}
	return Stop{State: Lost}, nil
}
