//go:build unix && cgo

#define _GNU_SOURCE // pthread_getattr_np
#include <pthread.h>
#include <unistd.h>

#include "_cgo_export.h"

static void *start(void *key) {
	threadcritical_thread_enter((uintptr_t)key);
	return NULL;
}

int threadcritical_thread_create(size_t stack_size, uintptr_t key) {
	long least = sysconf(_SC_THREAD_STACK_MIN); // 128 KiB on glibc for arm64.
	if (least > 0 && stack_size < (size_t)least) {
		stack_size = (size_t)least;
	}
	pthread_attr_t attr;
	int err = pthread_attr_init(&attr);
	if (err != 0) {
		return err;
	}
	pthread_attr_setdetachstate(&attr, PTHREAD_CREATE_DETACHED);
	err = pthread_attr_setstacksize(&attr, stack_size);
	if (err == 0) {
		pthread_t thread;
		err = pthread_create(&thread, &attr, start, (void *)key);
	}
	pthread_attr_destroy(&attr);
	return err;
}

// Returns 0 where the size cannot be read.
size_t threadcritical_thread_stack_size(void) {
	size_t size = 0;
#if defined(__APPLE__)
	size = pthread_get_stacksize_np(pthread_self());
#elif defined(__linux__)
	pthread_attr_t attr;
	if (pthread_getattr_np(pthread_self(), &attr) == 0) {
		pthread_attr_getstacksize(&attr, &size);
		pthread_attr_destroy(&attr);
	}
#endif
	return size;
}
