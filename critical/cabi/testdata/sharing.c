/* Usage: sharing CASE LIBRARY... Each library has a copy of the C side; this program has none. */
#include <sched.h>
#include <string.h>

#include "library.h"

static void unload_first(char **paths) {
	struct library first = load(paths[0]);
	first.enter();
	struct library second = load(paths[1]);
	dlclose(first.handle);
	printf("depth %d, other thread entered %d\n", second.depth(), on_new_thread(try_briefly, &second));
	second.leave();
	printf("depth %d, other thread entered %d\n", second.depth(), on_new_thread(try_briefly, &second));
}

static bool unloads(struct library library, const char *path) {
	dlclose(library.handle);
	return dlopen(path, RTLD_NOW | RTLD_NOLOAD) == NULL;
}

static void unload_unshared(char **paths) {
	printf("alone %d", unloads(load(paths[0]), paths[0]));
	load(paths[0]);
	printf(", second %d\n", unloads(load(paths[1]), paths[1]));
}

enum { MAX_THREADS = 8, LOADS = 10, ENTRIES = 20 };

static int waiting_to_start;
static volatile int count;

static void *load_and_count(void *path) {
	__atomic_sub_fetch(&waiting_to_start, 1, __ATOMIC_SEQ_CST);
	while (__atomic_load_n(&waiting_to_start, __ATOMIC_SEQ_CST) != 0)
		sched_yield();
	for (int i = 0; i < LOADS; i++) {
		struct library library = load(path);
		for (int j = 0; j < ENTRIES; j++) {
			library.enter();
			int before = count;
			sched_yield();
			count = before + 1;
			library.leave();
		}
		dlclose(library.handle);
	}
	return NULL;
}

static void race(char **paths, int n) {
	pthread_t threads[MAX_THREADS];
	waiting_to_start = n;
	for (int i = 0; i < n; i++)
		pthread_create(&threads[i], NULL, load_and_count, paths[i]);
	for (int i = 0; i < n; i++)
		pthread_join(threads[i], NULL);
	printf("lost %d\n", n * LOADS * ENTRIES - count);
}

int main(int argc, char **argv) {
	if (strcmp(argv[1], "unload-first") == 0)
		unload_first(argv + 2);
	else if (strcmp(argv[1], "unload-unshared") == 0)
		unload_unshared(argv + 2);
	else
		race(argv + 2, argc - 2);
}
