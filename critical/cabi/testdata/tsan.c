/* Threads count under the section. With an argument, one of them counts without it. */
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "threadcritical.h"

enum { THREADS = 4, ENTRIES = 20 };

static int count;

static void *add(void *unguarded) {
	for (int i = 0; i < ENTRIES; i++) {
		if (unguarded == NULL)
			threadcritical_enter();
		count++;
		usleep(100); /* Long enough for the others to sleep. */
		if (unguarded == NULL)
			threadcritical_leave();
	}
	return NULL;
}

int main(int argc, char **argv) {
	pthread_t threads[THREADS];
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, add, i == 0 && argc > 1 ? argv : NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	printf("count %d\n", count);
}
