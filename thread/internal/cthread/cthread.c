//go:build cgo

#define _GNU_SOURCE // pthread_getattr_np
#ifdef _WIN32
#include <windows.h>
#else
#include <pthread.h>
#endif
#include <unistd.h>

#include "_cgo_export.h"

static __attribute__((noinline)) size_t descend(uintptr_t top, size_t bytes) {
	volatile char frame[1024];
	frame[0] = 0;
	size_t depth = top - (uintptr_t)frame;
	if (depth < bytes) {
		depth = descend(top, bytes);
	}
	return depth + frame[0]; // The read keeps the call from becoming a jump.
}

size_t cthread_use_stack(size_t bytes) { return descend((uintptr_t)__builtin_frame_address(0), bytes); }

size_t cthread_stack_size(void) {
	size_t size = 0;
#if defined(_WIN32)
	MEMORY_BASIC_INFORMATION region;
	VirtualQuery(&region, &region, sizeof region);
	size = (char *)region.BaseAddress + region.RegionSize - (char *)region.AllocationBase;
#elif defined(__linux__)
	pthread_attr_t attr;
	void *low;
	pthread_getattr_np(pthread_self(), &attr);
	pthread_attr_getstack(&attr, &low, &size);
	pthread_attr_destroy(&attr);
#endif
	return size;
}

int cthread_count(void) {
	static _Thread_local int count;
	return ++count;
}

void cthread_call_back(uintptr_t function) { cthread_enter(function); }

#ifdef _WIN32
static DWORD WINAPI work(void *function) {
	cthread_enter((uintptr_t)function);
	return 0;
}

int cthread_run_worker(uintptr_t function) {
	HANDLE worker = CreateThread(NULL, 0, work, (void *)function, 0, NULL);
	return worker == NULL || WaitForSingleObject(worker, INFINITE) != WAIT_OBJECT_0 || !CloseHandle(worker);
}
#else
static void *work(void *function) {
	cthread_enter((uintptr_t)function);
	return NULL;
}

int cthread_run_worker(uintptr_t function) {
	pthread_t worker;
	return pthread_create(&worker, NULL, work, (void *)function) || pthread_join(worker, NULL);
}
#endif

void cthread_wait_for(uint32_t *flag) {
	__atomic_store_n(flag, 1, __ATOMIC_SEQ_CST);
	while (__atomic_load_n(flag, __ATOMIC_SEQ_CST) != 2) {
		usleep(1000);
	}
}
