// Package pthread calls the C library's mutex and condition variable, and on
// macOS the functions that inspect and change a thread.
//
// It needs no cgo where Go's threads are pthreads: macOS, iOS, OpenBSD, Solaris,
// illumos and AIX. On Linux the build tag "pthread" reaches glibc through cgo,
// so that the code above this package can be run there. Elsewhere it is empty.
package pthread
