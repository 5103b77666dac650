/* Links with testdata/early as a library, and uses the C side that is in it. */
#include "threadcritical.h"

void Report(void);

int main(void) {
	Report();
	threadcritical_enter();
	int depth = threadcritical_depth();
	threadcritical_leave();
	return depth != 1;
}
