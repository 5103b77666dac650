/* A program with a copy of the C side, which holds the section as it loads a library with another. */
#include "library.h"
#include "threadcritical.h"

int main(int argc, char **argv) {
	threadcritical_enter();
	struct library library = load(argv[argc - 1]);
	printf("depth %d, other thread entered %d\n", library.depth(), on_new_thread(try_briefly, &library));
}
