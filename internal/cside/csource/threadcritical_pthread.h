/* Copyright (c) 2027 The threadcritical authors. SPDX-License-Identifier: MIT */

/*
 * Part of threadcritical.c: sleep and wake on pthread objects. critical_pthread.go
 * does the same on the same slots, and says why each sleeper needs its own.
 */
#include <pthread.h>

#define BACK_END "pthread"

enum {
	MUTEX_PATIENCE = 50000,  /* How long a waker tries the mutex of a sleeper that may be frozen. */
	DEADLINE_MARGIN = 100000 /* A sleeper this near its deadline is left to wake by itself. */
};

_Static_assert(sizeof(pthread_mutex_t) <= sizeof threadcritical_linked->sleep.slots[0].mutex, "no room for a mutex");
_Static_assert(sizeof(pthread_cond_t) <= sizeof threadcritical_linked->sleep.slots[0].cond, "no room for a condition variable");

static pthread_mutex_t *mutex_of(struct tc_slot *slot) { return (void *)slot->mutex; }
static pthread_cond_t *cond_of(struct tc_slot *slot) { return (void *)slot->cond; }

static struct timespec to_timespec(int64_t time) {
	return (struct timespec){.tv_sec = (time_t)(time / SECOND), .tv_nsec = (long)(time % SECOND)};
}

#ifdef __APPLE__
static bool init_cond(pthread_cond_t *cond) { return pthread_cond_init(cond, NULL) == 0; }

/* Absolute deadlines follow the wall clock here. */
static int wait_until(struct tc_slot *slot, int64_t deadline) {
	int64_t left = deadline - os_now();
	struct timespec timeout = to_timespec(left > 0 ? left : 1);
	return pthread_cond_timedwait_relative_np(cond_of(slot), mutex_of(slot), &timeout);
}
#else
static bool init_cond(pthread_cond_t *cond) {
	pthread_condattr_t attributes;
	if (pthread_condattr_init(&attributes) != 0)
		return false;
	bool done = pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC) == 0 && pthread_cond_init(cond, &attributes) == 0;
	pthread_condattr_destroy(&attributes);
	return done;
}

static int wait_until(struct tc_slot *slot, int64_t deadline) {
	struct timespec timeout = to_timespec(deadline);
	return pthread_cond_timedwait(cond_of(slot), mutex_of(slot), &timeout);
}
#endif

static bool prepare(struct tc_slot *slot) {
	tsan_acquire(slot); /* ThreadSanitizer sees the pthread calls, but not how the slot changes hands. */
	if (!slot->ready && pthread_mutex_init(mutex_of(slot), NULL) == 0) {
		slot->ready = init_cond(cond_of(slot));
		if (!slot->ready)
			pthread_mutex_destroy(mutex_of(slot));
		tsan_release(slot);
	}
	return slot->ready;
}

/* Returns false if there was nothing to sleep on. */
static bool sleep_on(struct tc_sleep *s, struct tc_slot *slot, uint32_t seen, int64_t limit) {
	if (!prepare(slot) || pthread_mutex_trylock(mutex_of(slot)) != 0)
		return false;
	int64_t deadline = os_now() + limit;
	STORE(slot->deadline, deadline);
	/* A waker advances the generation and then looks for this bit, so one sees the other. */
	OR(slot->state, TCRIT_SLOT_ASLEEP);
	int result = LOAD(s->generation) == seen ? wait_until(slot, deadline) : 0;
	pthread_mutex_unlock(mutex_of(slot));
	return result == 0 || result == ETIMEDOUT;
}

static bool borrow_and_sleep(struct tc_sleep *s, uint32_t seen, int64_t limit) {
	for (struct tc_slot *slot = s->slots; slot < s->slots + TCRIT_SLOTS; slot++) {
		if (LOAD(slot->state) == 0 && SWAP_IF(slot->state, 0, TCRIT_SLOT_BORROWED)) {
			bool slept = sleep_on(s, slot, seen, limit);
			AND(slot->state, TCRIT_SLOT_SIGNALLING);
			return slept;
		}
	}
	return false;
}

static void os_sleep(struct tc_sleep *s, uint32_t seen, int64_t limit) {
	/* A thread cancelled in the wait would keep its slot, and be counted for ever. */
	int cancel_state;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	if (LOAD(s->generation) == seen && !borrow_and_sleep(s, seen, limit)) {
		struct timespec nap = to_timespec(least(limit, TCRIT_BLIND_SLEEP));
		nanosleep(&nap, NULL);
	}
	pthread_setcancelstate(cancel_state, &cancel_state);
}

/* Returns false if a signal might have blocked, or come too early. */
static bool signal_slot(struct tc_slot *slot) {
	tsan_acquire(slot);
	int64_t last_chance = LOAD(slot->deadline) - DEADLINE_MARGIN;
	int64_t give_up = least(os_now() + MUTEX_PATIENCE, last_chance);
	/* Once the mutex has been free the sleeper is in its wait, and cannot miss a signal. */
	while (pthread_mutex_trylock(mutex_of(slot)) != 0)
		if (os_now() >= give_up)
			return false;
	pthread_mutex_unlock(mutex_of(slot));
	return os_now() < last_chance && pthread_cond_signal(cond_of(slot)) == 0;
}

static void os_wake(struct tc_sleep *s) {
	const uint32_t asleep = TCRIT_SLOT_BORROWED | TCRIT_SLOT_ASLEEP, signalling = TCRIT_SLOT_BORROWED | TCRIT_SLOT_SIGNALLING;
	uint32_t first = LOAD(s->next_slot);
	for (uint32_t i = 0; i < TCRIT_SLOTS; i++) {
		uint32_t index = (first + i) % TCRIT_SLOTS;
		struct tc_slot *slot = &s->slots[index];
		if (LOAD(slot->state) != asleep || !SWAP_IF(slot->state, asleep, signalling))
			continue;
		bool signalled = signal_slot(slot);
		/* A sleeper that was passed over, and is still there, may get the next wake. */
		if (signalled || !SWAP_IF(slot->state, signalling, asleep))
			AND(slot->state, ~(uint32_t)TCRIT_SLOT_SIGNALLING);
		if (signalled) {
			STORE(s->next_slot, index + 1);
			return;
		}
	}
}
