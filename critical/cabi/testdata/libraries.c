/*
 * Loads two libraries that each have a copy of the C side. A new thread then waits
 * in the second for a level taken in the first, while its allocations are counted.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t);

static __thread int allocations;

void *malloc(size_t size) { return allocations++, __libc_malloc(size); }
void *calloc(size_t count, size_t size) { return allocations++, __libc_calloc(count, size); }

static struct side {
	void *library;
	void (*enter)(void), (*leave)(void);
	bool (*try_enter_for)(int64_t);
	int (*depth)(void);
} first, second;

static struct side load(const char *path) {
	void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	if (library == NULL)
		exit(printf("%s\n", dlerror()));
	return (struct side){library, dlsym(library, "threadcritical_enter"), dlsym(library, "threadcritical_leave"),
	                     dlsym(library, "threadcritical_try_enter_for"), dlsym(library, "threadcritical_depth")};
}

static void *newcomer(void *unused) {
	bool entered = second.try_enter_for(2000000);
	if (entered)
		second.leave();
	printf("entered %d, allocations %d\n", entered, allocations);
	return unused;
}

static void run_newcomer(void) {
	pthread_t thread;
	pthread_create(&thread, NULL, newcomer, NULL);
	pthread_join(thread, NULL);
}

int main(int argc, char **argv) {
	first = load(argv[argc - 2]);
	first.enter();
	second = load(argv[argc - 1]);
	printf("depth %d\n", second.depth());
	run_newcomer();
	second.leave();
	dlclose(first.library);
	run_newcomer();
}
