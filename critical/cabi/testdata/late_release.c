/* Plays a release whose store lingers in the store buffer: the section turns free, with
 * no wake, only at the waiter's third look after its request. */
static void before_load(const volatile void *word);
#define __atomic_load_n(word, order) (before_load(word), *(word))
#include "threadcritical.c"

#include <stdio.h>

static int looks, left_the_sleep;

static void before_load(const volatile void *word) {
	if (word != &own_state.held || own_state.wanted == 0 || looks == 3)
		return;
	left_the_sleep |= own_state.sleep.sleepers == 0;
	if (++looks == 3)
		own_state.held = TCRIT_FREE;
}

int main(void) {
	own_state.held = TCRIT_LOCKED;
	threadcritical_enter();
	puts(left_the_sleep ? "slept through the release" : "noticed the release");
}
