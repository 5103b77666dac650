/* Part of threadcritical.c: sleep and wake on a futex, as critical_linux.go does. */
#include <linux/futex.h>
#include <sys/syscall.h>

#define BACK_END "futex"

static void os_sleep(struct tc_sleep *s, uint32_t seen, int64_t limit) {
	/* The kernel's timespec for this call, which the C library's need not be. */
	long timeout[2] = {(long)(limit / SECOND), (long)(limit % SECOND)};
	syscall(SYS_futex, &s->generation, FUTEX_WAIT_PRIVATE, seen, timeout);
}

static void os_wake(struct tc_sleep *s) { syscall(SYS_futex, &s->generation, FUTEX_WAKE_PRIVATE, 1); }
