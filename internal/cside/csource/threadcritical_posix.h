/* Part of threadcritical.c: what every system but Windows has in common. */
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

/* In a library loaded with dlopen, any other model allocates at a thread's first
 * access. This one also keeps the record at a fixed distance from the thread
 * pointer, which is how Go finds it. */
static inline struct tc_thread *os_thread(void) {
	static __thread struct tc_thread thread __attribute__((tls_model("initial-exec")));
	return &thread;
}
