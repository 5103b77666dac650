//go:build pthread

package pthread

/*
#include <pthread.h>
#include <stdint.h>

_Static_assert(sizeof(pthread_mutex_t) <= 64 && sizeof(pthread_cond_t) <= 48, "no room for the pthread objects");

static int call(uintptr_t function, uintptr_t a, uintptr_t b, uintptr_t c) {
	return ((int (*)(uintptr_t, uintptr_t, uintptr_t))function)(a, b, c);
}
*/
import "C"

import "github.com/threadcritical/threadcritical/internal/sys/blocking"

var (
	mutexInit        = uintptr(C.pthread_mutex_init)
	mutexDestroy     = uintptr(C.pthread_mutex_destroy)
	mutexTryLock     = uintptr(C.pthread_mutex_trylock)
	mutexUnlock      = uintptr(C.pthread_mutex_unlock)
	condInit         = uintptr(C.pthread_cond_init)
	condSignal       = uintptr(C.pthread_cond_signal)
	condTimedWait    = uintptr(C.pthread_cond_timedwait)
	condAttrInit     = uintptr(C.pthread_condattr_init)
	condAttrSetClock = uintptr(C.pthread_condattr_setclock)
	condAttrDestroy  = uintptr(C.pthread_condattr_destroy)
)

//go:uintptrescapes
func call(function *uintptr, a, b, c uintptr) int32 {
	return int32(C.call(C.uintptr_t(*function), C.uintptr_t(a), C.uintptr_t(b), C.uintptr_t(c)))
}

//go:uintptrescapes
func sleep(function *uintptr, a, b, c uintptr) int32 {
	if !blocking.Supported {
		return call(function, a, b, c)
	}
	return int32(blocking.Call(*function, a, b, c, 0))
}
