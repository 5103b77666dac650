/* Counts what a new thread allocates as it waits in one library for a level taken in another. */
#include "library.h"

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t);

static __thread int allocations;

void *malloc(size_t size) { return allocations++, __libc_malloc(size); }
void *calloc(size_t count, size_t size) { return allocations++, __libc_calloc(count, size); }

static void *try_and_report(void *library) {
	bool entered = try_briefly(library) != NULL;
	printf("entered %d, allocations %d\n", entered, allocations);
	return NULL;
}

int main(int argc, char **argv) {
	struct library first = load(argv[argc - 2]), second = load(argv[argc - 1]);
	first.enter();
	on_new_thread(try_and_report, &second);
	first.leave();
	on_new_thread(try_and_report, &second);
}
