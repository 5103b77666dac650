/* Two libraries: with -DDEPENDENT, one that needs the other's constructor to have run before its own. */
#include <stdio.h>

#ifdef DEPENDENT
int dependency_ready(void);

static __attribute__((constructor)) void report(void) {
	printf("dependency ready %d\n", dependency_ready());
	fflush(stdout);
}
#else
static volatile int ready;

static __attribute__((constructor)) void get_ready(void) { ready = 1; }

int dependency_ready(void) { return ready; }
#endif
