//go:build cgo

package nativelock

/*
#include <pthread.h>
#include <sched.h>

__attribute__((noinline)) void racy_lock(volatile int *word) {
	while (*word)
		sched_yield();
	*word = 1;
}

void racy_unlock(volatile int *word) { *word = 0; }
*/
import "C"

// A Mutex is the C library's default mutex, whose zero value is ready to use on Linux.
// The goroutine that locks it must stay on its thread, as the harness's do.
type Mutex struct{ mutex C.pthread_mutex_t }

// Lock calls pthread_mutex_lock.
func (m *Mutex) Lock() { C.pthread_mutex_lock(&m.mutex) }

// TryLock calls pthread_mutex_trylock.
func (m *Mutex) TryLock() bool { return C.pthread_mutex_trylock(&m.mutex) == 0 }

// Unlock calls pthread_mutex_unlock.
func (m *Mutex) Unlock() { C.pthread_mutex_unlock(&m.mutex) }

// A Racy lock looks and sets in two steps, both in C.
type Racy struct{ word C.int }

// Lock may let two threads in.
func (r *Racy) Lock() { C.racy_lock(&r.word) }

// Unlock frees the lock.
func (r *Racy) Unlock() { C.racy_unlock(&r.word) }
