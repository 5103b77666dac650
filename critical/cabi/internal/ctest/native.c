//go:build cgo

#include <errno.h>
#include <stdlib.h>

#include "_cgo_export.h" /* Includes ctest.h. */

#define LOAD(word) __atomic_load_n(&(word), __ATOMIC_SEQ_CST)
#define STORE(word, value) __atomic_store_n(&(word), value, __ATOMIC_SEQ_CST)

static void run(struct native *n);

static void require(bool ok) {
	if (!ok)
		abort();
}

#ifdef _WIN32
#include <windows.h>

static void nap(void) { Sleep(1); }
static void set_error(int error) { SetLastError(error); }
static int get_error(void) { return GetLastError(); }

static DWORD WINAPI begin(void *n) {
	run(n);
	return 0;
}

static void create(struct native *n) {
	n->thread = (uintptr_t)CreateThread(NULL, 0, begin, n, 0, NULL);
	require(n->thread != 0);
}

static void join(struct native *n) {
	WaitForSingleObject((HANDLE)n->thread, INFINITE);
	CloseHandle((HANDLE)n->thread);
}

void native_freeze(struct native *n) {
	CONTEXT context = {.ContextFlags = CONTEXT_CONTROL};
	/* SuspendThread only asks; reading the context waits for the stop. */
	require(SuspendThread((HANDLE)n->thread) != (DWORD)-1 && GetThreadContext((HANDLE)n->thread, &context));
}

void native_thaw(struct native *n) { require(ResumeThread((HANDLE)n->thread) == 1); }
#else
#include <pthread.h>
#include <signal.h>
#include <time.h>

static __thread struct native *me;

static void nap(void) { nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL); }
static void set_error(int error) { errno = error; }
static int get_error(void) { return errno; }

enum { RUNNING, FROZEN, THAWING };

static void stay_frozen(int signal) {
	int error = errno;
	(void)signal;
	STORE(me->frozen, FROZEN);
	while (LOAD(me->frozen) == FROZEN)
		nap();
	STORE(me->frozen, RUNNING);
	errno = error;
}

static void *begin(void *n) {
	me = n;
	run(n);
	return NULL;
}

static void create(struct native *n) {
	pthread_t thread;
	require(pthread_create(&thread, NULL, begin, n) == 0);
	n->thread = (uintptr_t)thread;
}

static void join(struct native *n) { pthread_join((pthread_t)n->thread, NULL); }

void native_freeze(struct native *n) {
	struct sigaction action = {.sa_handler = stay_frozen, .sa_flags = SA_ONSTACK};
	require(sigaction(SIGUSR2, &action, NULL) == 0);
	while (LOAD(n->frozen) != RUNNING)
		nap();
	require(pthread_kill((pthread_t)n->thread, SIGUSR2) == 0);
	while (LOAD(n->frozen) != FROZEN)
		nap();
}

void native_thaw(struct native *n) { STORE(n->frozen, THAWING); }
#endif

int64_t guarded_count;

/* Enters by each of the three calls in turn, and then once more. */
static void count(int64_t iteration) {
	if (iteration % 3 == 0)
		threadcritical_enter();
	else if (iteration % 3 == 1)
		while (!threadcritical_try_enter_for(100000)) {
		}
	else if (!threadcritical_try_enter())
		threadcritical_enter();
	int64_t before = guarded_count;
	threadcritical_enter();
	threadcritical_leave();
	guarded_count = before + 1;
	threadcritical_leave();
}

static int64_t depth_then_leave(bool took) {
	int depth = threadcritical_depth();
	if (took)
		threadcritical_leave();
	return depth;
}

static void run(struct native *n) {
	switch (n->job) {
	case COUNT:
		for (int64_t iteration = 0; iteration < n->argument && !LOAD(n->stop); STORE(n->result, ++iteration))
			count(iteration);
		break;
	case ENTER_AND_EXIT:
		threadcritical_enter();
		break;
	case TRY:
		n->result = depth_then_leave(threadcritical_try_enter());
		break;
	case TRY_FOR:
		n->result = depth_then_leave(threadcritical_try_enter_for(n->argument));
		break;
	case HOLD:
	case HOG:
		threadcritical_enter();
		STORE(n->result, 1);
		while (!LOAD(n->stop)) {
			nap();
			if (n->job == HOG) {
				threadcritical_leave();
				threadcritical_enter();
				STORE(n->result, n->result + 1);
			}
		}
		threadcritical_leave();
		break;
	case CALL:
	case CALL_HOLDING:
		call_back(n->argument, n->job == CALL_HOLDING);
	}
}

struct native *native_start(enum job job, int64_t argument) {
	struct native *n = calloc(1, sizeof *n);
	require(n != NULL);
	n->job = job;
	n->argument = argument;
	create(n);
	return n;
}

void native_stop(struct native *n) { STORE(n->stop, 1); }

int64_t native_result(struct native *n) { return LOAD(n->result); }

int64_t native_join(struct native *n) {
	join(n);
	int64_t result = n->result;
	free(n);
	return result;
}

void call_back(uintptr_t handle, bool holding) {
	if (holding)
		threadcritical_enter();
	ctestCallback(handle);
	if (holding)
		threadcritical_leave();
}

bool error_survives_wait(int64_t nanoseconds) {
	set_error(EDOM);
	return !threadcritical_try_enter_for(nanoseconds) && get_error() == EDOM;
}
