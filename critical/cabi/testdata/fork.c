#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "threadcritical.h"

static sem_t held, done;

static void *hold(void *unused) {
	threadcritical_enter();
	sem_post(&held);
	sem_wait(&done);
	threadcritical_leave();
	return unused;
}

static void let_go(void) { sem_post(&done); }

static void report_from_child(const char *when) {
	if (fork() == 0) {
		int depth = threadcritical_depth();
		if (depth > 0)
			threadcritical_leave();
		dprintf(STDOUT_FILENO, "%s: depth %d, entered %d\n", when, depth, threadcritical_try_enter_for(2000000));
		_exit(0);
	}
	wait(NULL);
}

int main(void) {
	threadcritical_enter();
	report_from_child("forked by the holder");
	threadcritical_leave();

	pthread_t holder;
	sem_init(&held, 0, 0);
	sem_init(&done, 0, 0);
	pthread_create(&holder, NULL, hold, NULL);
	sem_wait(&held);
	report_from_child("forked by another");

	pthread_atfork(threadcritical_enter, threadcritical_leave, threadcritical_leave);
	pthread_atfork(let_go, NULL, NULL); /* Runs first. */
	report_from_child("with fork handlers");
	return pthread_join(holder, NULL);
}
