/* Copyright (c) 2027 The threadcritical authors. SPDX-License-Identifier: MIT */

/* Part of threadcritical.c: what every system but Windows has in common. */
#include <dlfcn.h>
#include <errno.h>
#include <sched.h>
#include <time.h>
#include <unistd.h>

enum { SECOND = 1000000000 };

static int64_t os_now(void) {
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * SECOND + now.tv_nsec;
}

static void os_yield(void) { sched_yield(); }
static int os_error(void) { return errno; }
static void os_set_error(int error) { errno = error; }

/* Not through stdio, whose lock a frozen thread may hold. */
static void os_print(const char *text) {
	ssize_t written = write(STDERR_FILENO, text, strlen(text));
	(void)written;
}

/* In a library that glibc loads with dlopen, any other model allocates at a thread's first
 * access. musl and Android refuse to load a library that uses this one. */
#ifdef __GLIBC__
#define TLS_MODEL __attribute__((tls_model("initial-exec")))
#else
#define TLS_MODEL
#endif

static inline struct tc_thread *os_thread(void) {
	static __thread struct tc_thread thread TLS_MODEL;
	return &thread;
}

#ifdef _AIX /* Copies do not find each other there. */
static void os_keep_loaded(void *address) { (void)address; }
#else
/* Weak, so that a program that loads nothing need not link with libdl. */
#pragma weak dladdr
#pragma weak dlerror
#pragma weak dlsym

static void os_keep_loaded(void *address) {
	Dl_info library;
	if (dladdr == NULL || !dladdr(address, &library))
		return;
	/* dlopen is looked up, because naming it makes the linker warn about static programs. */
	void *(*open_library)(const char *, int) = __extension__(void *(*)(const char *, int)) dlsym(RTLD_DEFAULT, "dlopen");
	if (open_library == NULL || open_library(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) == NULL)
		dlerror(); /* The address is in the program, which stays anyway. Clear the error. */
}
#endif
