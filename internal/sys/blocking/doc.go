// Package blocking calls a C function that sleeps, having first given the caller's P away.
//
// After an ordinary call through cgo or package syscall, the goroutines queued on that P wait
// until the runtime notices, which takes up to 20 ms. One of them may be the very holder
// that the sleeper waits for.
//
// Call exists on Windows, macOS and OpenBSD, and on Linux with the build tag "pthread".
// On Solaris and AIX, package syscall gives the P away by itself.
package blocking
