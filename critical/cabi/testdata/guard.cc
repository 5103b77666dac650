#include <cstdio>
#include <type_traits>

#include "threadcritical.h"

static_assert(!std::is_copy_constructible<threadcritical::Guard>::value, "a copy would leave twice");

// Runs among the static constructors.
static const int early_depth = [] {
	threadcritical::Guard guard;
	return threadcritical_depth();
}();

int main() {
	std::printf("%d", early_depth);
	try {
		threadcritical::Guard outer, inner;
		throw threadcritical_depth();
	} catch (int depth) {
		std::printf(" %d %d\n", depth, threadcritical_depth());
	}
}
