/*
 * Usage: futex32 RELEASE old|time64. Linked with --wrap, it stands for a 32-bit kernel
 * of that release with only that futex call. It has one wait time out, and one be woken.
 */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "threadcritical.h"

enum { PRIVATE_WAIT = 128 };

static const char *release;
static long only_call;
static _Atomic int timeouts, wakes;

int __wrap_uname(struct utsname *system) {
	strcpy(system->release, release);
	return 0;
}

long __real_syscall(long number, ...);

long __wrap_syscall(long number, void *word, int operation, int value, void *timeout) {
	if (number != only_call)
		exit(printf("made a call that the kernel lacks\n"));
	long result = __real_syscall(number, word, operation, value, timeout);
	if (result < 0 && errno != ETIMEDOUT && errno != EAGAIN)
		exit(printf("futex: %s\n", strerror(errno)));
	timeouts += result < 0 && errno == ETIMEDOUT;
	wakes += operation != PRIVATE_WAIT && result == 1;
	return result;
}

static void *wait_for_wake(void *unused) {
	while (wakes == 0) {
		threadcritical_enter();
		threadcritical_leave();
	}
	return unused;
}

int main(int argc, char **argv) {
	release = argv[argc - 2];
	only_call = strcmp(argv[argc - 1], "old") == 0 ? SYS_futex : SYS_futex_time64;
	pthread_t waiter;
	threadcritical_enter();
	pthread_create(&waiter, NULL, wait_for_wake, NULL);
	while (timeouts == 0)
		usleep(100);
	for (threadcritical_leave(); wakes == 0; threadcritical_leave()) {
		threadcritical_enter();
		usleep(100);
	}
	pthread_join(waiter, NULL);
	printf("timed out and woke\n");
}
