/* Copyright (c) 2027 The threadcritical authors. SPDX-License-Identifier: MIT */

/* Part of threadcritical.c: sleep and wake on a futex, as critical_linux.go does. */
#include <sys/syscall.h>
#include <sys/utsname.h>

#define BACK_END "futex"

/* From linux/futex.h, which a musl system may lack. */
enum { PRIVATE_WAIT = 128, PRIVATE_WAKE = 129 };

#if defined(SYS_futex) && defined(SYS_futex_time64)
/* A 32-bit kernel has futex_time64 from 5.1 on, and may then lack the old call. Go by the
 * release, as Go does: on older systems, just trying the new call can kill the process. */
static long futex_call(void) {
	static long chosen;
	if (PEEK(chosen) == 0) {
		struct utsname system;
		char *rest = NULL;
		long major = uname(&system) == 0 ? strtol(system.release, &rest, 10) : 0;
		bool modern = major > 5 || (major == 5 && *rest == '.' && strtol(rest + 1, NULL, 10) >= 1);
		POKE(chosen, modern ? SYS_futex_time64 : SYS_futex);
	}
	return PEEK(chosen);
}
#define TAKES_TIME64 (futex_call() == SYS_futex_time64)
#elif defined(SYS_futex_time64) /* riscv32 never had the old call. */
#define futex_call() SYS_futex_time64
#define TAKES_TIME64 true
#else
#define futex_call() SYS_futex
#ifdef __x86_64__ /* Also on x32, where a long has 32 bits. */
#define TAKES_TIME64 true
#else
#define TAKES_TIME64 (sizeof(long) == 8)
#endif
#endif

static void os_sleep(struct tc_sleep *s, uint32_t seen, int64_t limit) {
	/* The kernel's two forms of timespec. The C library's need not be either. */
	int64_t time64[2] = {limit / SECOND, limit % SECOND};
	int32_t time32[2] = {(int32_t)time64[0], (int32_t)time64[1]};
	syscall(futex_call(), &s->generation, PRIVATE_WAIT, seen, TAKES_TIME64 ? (void *)time64 : (void *)time32);
}

static void os_wake(struct tc_sleep *s) { syscall(futex_call(), &s->generation, PRIVATE_WAKE, 1); }
