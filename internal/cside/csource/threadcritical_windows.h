/* Copyright (c) 2027 The threadcritical authors. SPDX-License-Identifier: MIT */

/* Part of threadcritical.c: sleep and wake on an Event, as critical_windows.go does. */
#include <windows.h>

#define BACK_END "event"

enum { MILLISECOND = 1000000, SECOND = 1000000000 };

static int64_t os_now(void) {
	LARGE_INTEGER ticks, rate;
	QueryPerformanceCounter(&ticks);
	QueryPerformanceFrequency(&rate);
	return ticks.QuadPart / rate.QuadPart * SECOND + ticks.QuadPart % rate.QuadPart * SECOND / rate.QuadPart;
}

static void os_yield(void) { SwitchToThread(); }
static int os_error(void) { return (int)GetLastError(); }
static void os_set_error(int error) { SetLastError((DWORD)error); }

static void os_print(const char *text) {
	DWORD written;
	WriteFile(GetStdHandle(STD_ERROR_HANDLE), text, (DWORD)strlen(text), &written, NULL);
}

static void os_keep_loaded(void *address) {
	HMODULE module;
	GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, address, &module);
}

/* GCC emulates __thread with malloc here. The loader copies whatever is in a .tls
 * section for each thread, so the record is put there and found by hand. */
extern ULONG _tls_index;
extern const IMAGE_TLS_DIRECTORY _tls_used;
static struct tc_thread thread_template __attribute__((section(".tls$THREADCRITICAL"), used));

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Warray-bounds" /* GCC 12 takes NtCurrentTeb for a null access. */
static inline struct _TEB *current_teb(void) { return NtCurrentTeb(); }

static inline struct tc_thread *os_thread(void) {
	enum { TLS_BLOCKS = 11 }; /* The word of the thread environment block that points to each module's storage. */
	char **blocks = ((char ***)current_teb())[TLS_BLOCKS];
	return (void *)(blocks[_tls_index] + ((uintptr_t)&thread_template - _tls_used.StartAddressOfRawData));
}
#pragma GCC diagnostic pop

/* Rounds up, because 0 would poll. */
static DWORD milliseconds(int64_t time) { return (DWORD)((time + MILLISECOND - 1) / MILLISECOND); }

/* The Event is published before the generation is read. So a waker either finds
 * it, or has already advanced the generation. */
static void os_sleep(struct tc_sleep *s, uint32_t seen, int64_t limit) {
	if (LOAD(s->handle) == NULL) {
		HANDLE created = CreateEventW(NULL, FALSE, FALSE, NULL);
		if (created != NULL && !SWAP_IF(s->handle, NULL, created))
			CloseHandle(created);
	}
	HANDLE event = LOAD(s->handle);
	if (LOAD(s->generation) == seen && (event == NULL || WaitForSingleObject(event, milliseconds(limit)) == WAIT_FAILED))
		Sleep(milliseconds(least(limit, TCRIT_BLIND_SLEEP)));
}

static void os_wake(struct tc_sleep *s) {
	HANDLE event = LOAD(s->handle);
	if (event != NULL)
		SetEvent(event);
}

/* A DLL that is unloaded takes its section with it, and would leak the Event. A program's
 * destructors run while its other threads may still be waiting, so it keeps the Event. */
static __attribute__((destructor(101))) void close_event_at_unload(void) {
	extern IMAGE_DOS_HEADER __ImageBase;
	if ((HMODULE)&__ImageBase == GetModuleHandleW(NULL))
		return;
	HANDLE event = __atomic_exchange_n(&own_state.sleep.handle, NULL, __ATOMIC_SEQ_CST);
	if (event != NULL)
		CloseHandle(event);
}
