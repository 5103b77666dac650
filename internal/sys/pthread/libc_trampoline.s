//go:build darwin || openbsd

#include "textflag.h"

#ifdef GOARCH_386
#define POINTER 4
#endif
#ifdef GOARCH_arm
#define POINTER 4
#endif
#ifndef POINTER
#define POINTER 8
#endif

// ppc64 has to return through here, to restore its table-of-contents register.
#ifdef GOARCH_ppc64
#define FORWARD(function) CALL function(SB); RET
#else
#define FORWARD(function) JMP function(SB)
#endif

#define BIND(variable, jump, function) \
	TEXT jump(SB), NOSPLIT, $0-0; \
	FORWARD(function); \
	DATA variable(SB)/POINTER, $jump(SB); \
	GLOBL variable(SB), RODATA, $POINTER

BIND(·mutexInit, mutex_init<>, libc_pthread_mutex_init)
BIND(·mutexDestroy, mutex_destroy<>, libc_pthread_mutex_destroy)
BIND(·mutexTryLock, mutex_trylock<>, libc_pthread_mutex_trylock)
BIND(·mutexUnlock, mutex_unlock<>, libc_pthread_mutex_unlock)
BIND(·condInit, cond_init<>, libc_pthread_cond_init)
BIND(·condSignal, cond_signal<>, libc_pthread_cond_signal)

#ifdef GOOS_openbsd
BIND(·condTimedWait, cond_timedwait<>, libc_pthread_cond_timedwait)
BIND(·condAttrInit, condattr_init<>, libc_pthread_condattr_init)
BIND(·condAttrSetClock, condattr_setclock<>, libc_pthread_condattr_setclock)
BIND(·condAttrDestroy, condattr_destroy<>, libc_pthread_condattr_destroy)
#else
BIND(·condTimedWait, cond_timedwait<>, libc_pthread_cond_timedwait_relative_np)
BIND(·self, self<>, libc_pthread_self)
BIND(·threadID, threadid<>, libc_pthread_threadid_np)
BIND(·setName, setname<>, libc_pthread_setname_np)
BIND(·getSchedParam, getschedparam<>, libc_pthread_getschedparam)
BIND(·setSchedParam, setschedparam<>, libc_pthread_setschedparam)
#ifndef GOOS_ios
BIND(·pidInfo, pidinfo<>, libc_proc_pidinfo)
#endif
#endif
