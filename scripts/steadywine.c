// Preloaded into Wine 8, to remove two chance failures that any program meets there.
// setup.sh builds it, and wine.sh uses it. It is no part of the product.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

// Linux puts the heap at random, now and then over the page at 0x7ffe0000 that Windows
// reserves. Wine then exits with 1 before the program starts. So start the heap above it.
__attribute__((constructor)) static void move_heap(void) {
	const uintptr_t clear = 0x80000000, page = 4096;
	uintptr_t end = ((uintptr_t)sbrk(0) + page - 1) & -page;
	if (end < clear && brk((void *)(clear + page)) == 0) {
		munmap((void *)end, clear - end);
	}
}

static void (*libc_pthread_exit)(void *) __attribute__((noreturn));

__attribute__((constructor)) static void find_libc_pthread_exit(void) {
	libc_pthread_exit = dlsym(RTLD_NEXT, "pthread_exit");
}

// ExitProcess ends the other threads with SIGQUIT, whose handler calls pthread_exit.
// A thread that was already in there can hold the dynamic loader's lock, or be half
// unwound. The process then hangs until wineserver kills it, or crashes.
void pthread_exit(void *result) {
	sigset_t quit;
	sigemptyset(&quit);
	sigaddset(&quit, SIGQUIT);
	pthread_sigmask(SIG_BLOCK, &quit, NULL);
	libc_pthread_exit(result);
}
