/* Loads a library that has a copy of the C side, and finds that copy's calls. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

struct library {
	void *handle;
	void (*enter)(void), (*leave)(void);
	bool (*try_enter_for)(int64_t);
	int (*depth)(void);
};

static inline struct library load(const char *path) {
	void *handle = dlopen(path, RTLD_NOW);
	if (handle == NULL)
		exit(printf("%s\n", dlerror()));
	return (struct library){handle, dlsym(handle, "threadcritical_enter"), dlsym(handle, "threadcritical_leave"),
	                        dlsym(handle, "threadcritical_try_enter_for"), dlsym(handle, "threadcritical_depth")};
}

/* Waits briefly for the section through a library. Returns null if it timed out. */
static inline void *try_briefly(void *argument) {
	struct library *library = argument;
	if (!library->try_enter_for(2000000))
		return NULL;
	library->leave();
	return library;
}

static inline bool on_new_thread(void *(*run)(void *), struct library *library) {
	pthread_t thread;
	void *result;
	if (pthread_create(&thread, NULL, run, library) != 0 || pthread_join(thread, &result) != 0)
		abort();
	return result != NULL;
}
