package sched

import "golang.org/x/sys/unix"

// Nap takes the thread off its processor for as short a time as the system
// allows: about 55 µs, which is Linux's timer slack. time.Sleep would take 1 ms.
func Nap() {
	_ = unix.Nanosleep(&unix.Timespec{Nsec: 1000}, nil) // A signal only shortens it.
}
