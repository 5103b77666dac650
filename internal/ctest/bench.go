//go:build unix

package ctest

/*
#include <pthread.h>

#include "ctest.h"

static pthread_mutex_t mutex;

static __attribute__((constructor)) void make_recursive(void) {
	pthread_mutexattr_t attributes;
	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
	pthread_mutex_init(&mutex, &attributes);
}

static void lock_mutex(void) { pthread_mutex_lock(&mutex); }
static void unlock_mutex(void) { pthread_mutex_unlock(&mutex); }

static void mutex_laps(long laps) {
	while (laps-- > 0) {
		pthread_mutex_lock(&mutex);
		pthread_mutex_unlock(&mutex);
	}
}

static void section_laps(long laps) {
	while (laps-- > 0) {
		threadcritical_enter();
		threadcritical_leave();
	}
}
*/
import "C"

// LockMutex locks a recursive pthread mutex. The goroutine must be locked to its thread.
func LockMutex() { C.lock_mutex() }

// UnlockMutex undoes LockMutex.
func UnlockMutex() { C.unlock_mutex() }

// MutexLaps locks and unlocks that mutex n times, in a C loop.
func MutexLaps(n int) { C.mutex_laps(C.long(n)) }

// SectionLaps enters and leaves the section n times, in a C loop.
func SectionLaps(n int) { C.section_laps(C.long(n)) }
