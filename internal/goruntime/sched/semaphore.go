package sched

import _ "unsafe" // for go:linkname

//go:linkname semacquire sync.runtime_Semacquire
func semacquire(count *uint32)

//go:linkname semrelease sync.runtime_Semrelease
func semrelease(count *uint32, handoff bool, skipFrames int)

// A Semaphore is the runtime's own, on which sync.Mutex sleeps. A wait on it shows
// in the block profile, and stops the clock of a synctest bubble. The zero value counts 0.
type Semaphore uint32

// Acquire waits for the count to be positive, and lowers it.
func (s *Semaphore) Acquire() { semacquire((*uint32)(s)) }

// Release raises the count.
func (s *Semaphore) Release() { semrelease((*uint32)(s), false, 0) }
