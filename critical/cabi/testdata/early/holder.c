#include <stddef.h>

#include "../../../../internal/cside/csource/threadcritical_state.h"
#include "../../threadcritical.h"

#ifdef _WIN32
#include <windows.h>
#define nap() Sleep(1)
#else
#include <pthread.h>
#include <unistd.h>
#define nap() usleep(100)
#endif

int saw_sleeper;
static int holding;

/* Holds the section until somebody sleeps waiting for it. */
static void hold(void) {
	threadcritical_enter();
	__atomic_store_n(&holding, 1, __ATOMIC_SEQ_CST);
	while (__atomic_load_n(&threadcritical_linked->sleep.sleepers, __ATOMIC_SEQ_CST) == 0)
		nap();
	saw_sleeper = 1;
	threadcritical_leave();
}

#ifdef _WIN32
static DWORD WINAPI begin(void *unused) { return hold(), 0; }
#else
static void *begin(void *unused) { return hold(), NULL; }
#endif

/* The priority puts it ahead of the constructor that starts Go in a library. */
static __attribute__((constructor(200))) void start_holder(void) {
#ifdef _WIN32
	CreateThread(NULL, 0, begin, NULL, 0, NULL);
	if (GetModuleHandleA("early.dll") != NULL)
		return; /* No new thread runs until a DLL's constructors have returned. */
#else
	pthread_t thread;
	pthread_create(&thread, NULL, begin, NULL);
#endif
	while (!__atomic_load_n(&holding, __ATOMIC_SEQ_CST))
		nap();
}
