// Package kernel makes the system calls that put a thread to sleep and wake it:
// futex on Linux; events and WaitOnAddress on Windows. A sleeper gives up its P at once.
package kernel

import "time"

// LongestSleep is the longest timeout that the calls take. It fits both a 32-bit
// timespec and Windows' 32 bits of milliseconds.
const LongestSleep = 24 * time.Hour
