//go:build ignore

/* Copyright (c) 2027 The threadcritical authors. SPDX-License-Identifier: MIT */

/*
 * The C side of the global section; threadcritical_state.h has the protocol.
 * It needs GCC or Clang. Compile this file alone: it includes its other parts.
 * The go:build line keeps cgo from compiling a second copy into a Go package,
 * which gets its own from critical/cabi.
 */
#if defined(__linux__) && !defined(_GNU_SOURCE)
#define _GNU_SOURCE
#endif

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "threadcritical.h"
#include "threadcritical_state.h"

#define LOAD(word) __atomic_load_n(&(word), __ATOMIC_SEQ_CST)
#define STORE(word, value) __atomic_store_n(&(word), value, __ATOMIC_SEQ_CST)
#define ADD(word, n) __atomic_add_fetch(&(word), n, __ATOMIC_SEQ_CST)
#define OR(word, bits) __atomic_fetch_or(&(word), bits, __ATOMIC_SEQ_CST)
#define AND(word, bits) __atomic_fetch_and(&(word), bits, __ATOMIC_SEQ_CST)
#define SWAP_IF(word, from, to) __sync_bool_compare_and_swap(&(word), from, to)
/* PEEK and POKE are atomic, but order nothing. */
#define PEEK(word) __atomic_load_n(&(word), __ATOMIC_RELAXED)
#define POKE(word, value) __atomic_store_n(&(word), value, __ATOMIC_RELAXED)
#define SLOW __attribute__((noinline, cold))

/* This copy's section. It is the one in use unless another copy was loaded first. */
static struct tc_state own_state = {.flags = TCRIT_BY_THREAD};
struct tc_state *threadcritical_linked = &own_state;

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

/*
 * Each system supplies:
 *
 *   os_sleep(s, seen, limit)  sleeps until os_wake, for about limit at most. It returns
 *                             at once if s->generation is not seen, and may return early.
 *   os_wake(s)                wakes one sleeper, and waits for nothing that one can hold.
 *   os_keep_loaded(address)   keeps the library that holds address loaded for good.
 *   os_now, os_yield, os_print, os_error, os_set_error and os_thread.
 */
#ifdef _WIN32
#include "threadcritical_windows.h"
#else
#include "threadcritical_posix.h"
#endif

#include "threadcritical_tsan.h"

#if defined(__linux__) && !defined(THREADCRITICAL_PTHREAD)
#include "threadcritical_futex.h"
#elif !defined(_WIN32)
#include "threadcritical_pthread.h"
#endif

static SLOW __attribute__((noreturn)) void die(const char *message) {
	os_print(message);
	abort();
}

static int64_t own_identity(void) {
	static tc_int64 last;
	struct tc_thread *thread = os_thread();
	if (thread->identity == 0)
		thread->identity = ADD(last, 1);
	return thread->identity;
}

#include "threadcritical_share.h"

SLOW struct tc_thread *threadcritical_thread(void) {
	struct tc_thread *thread = os_thread();
	if (thread->identity == 0)
		thread->identity = shared_identity();
	return thread;
}

/* Call this before reading threadcritical_linked, which a thread's first call may set. */
static inline int64_t self(void) {
	int64_t identity = os_thread()->identity;
	return identity != 0 ? identity : threadcritical_thread()->identity;
}

static void wake_sleeper(struct tc_state *s, bool reserved) {
	ADD(s->sleep.generation, 1);
	if (LOAD(s->sleep.sleepers) != 0)
		os_wake(&s->sleep);
	else if (reserved)
		SWAP_IF(s->held, TCRIT_RESERVED, TCRIT_FREE);
}

static SLOW void wake_next(struct tc_state *s) {
	if (LOAD(s->held) == TCRIT_LOCKED)
		return; /* The new holder will wake a sleeper when it leaves. */
	int error = os_error();
	uint32_t wanted = AND(s->wanted, TCRIT_WAKE_PARKED);
	if (wanted & TCRIT_WAKE_SLEEPER)
		wake_sleeper(s, (wanted & TCRIT_CLAIM) && SWAP_IF(s->held, TCRIT_FREE, TCRIT_RESERVED));
	os_set_error(error);
}

/* A try must not fail on a lock that nobody holds, but a starved waiter gets a chance first. */
static SLOW bool try_reserved(struct tc_state *s) {
	if (LOAD(s->held) == TCRIT_RESERVED)
		os_yield();
	for (uint32_t held; (held = LOAD(s->held)) != TCRIT_LOCKED;)
		if (SWAP_IF(s->held, held, TCRIT_LOCKED))
			return true;
	return false;
}

/* Each load takes the cache line from the holder, so a spinner loads only about once a
 * microsecond. The whole spin lasts about as long as a sleep and a wake would. */
enum { SPIN_LOOKS = 4, PAUSES_PER_LOOK = 30 };

static void pause_between_looks(void) {
	for (int i = 0; i < PAUSES_PER_LOOK; i++) {
#if defined(__x86_64__) || defined(__i386__)
		__asm__ volatile("pause");
#elif defined(__aarch64__)
		__asm__ volatile("isb");
#else
		__asm__ volatile("");
#endif
	}
}

/* Returns the value that it took the lock from, or TCRIT_LOCKED if it did not. */
static uint32_t spin(struct tc_state *s, bool slept) {
	for (int look = 0;; look++) {
		uint32_t held = LOAD(s->held);
		if ((held == TCRIT_FREE || (held == TCRIT_RESERVED && slept)) && SWAP_IF(s->held, held, TCRIT_LOCKED))
			return held;
		if (look == SPIN_LOOKS || held == TCRIT_RESERVED)
			return TCRIT_LOCKED;
		pause_between_looks();
	}
}

/* Fairness. A turn is one reservation of the lock for a sleeper, and a round is one turn for
 * each sleeper. The lock is idle while the sleeper wakes, so a round of n turns starts at
 * most once in n * TURN_LENGTH nanoseconds. These variables are hints: a race on them
 * adds a turn, or delays one. */
enum { TURN_LENGTH = 250000 };
static tc_int64 next_round;
static uint32_t turns_left;

/* Reports whether a round is under way, starting one if it is due. */
static bool in_round(struct tc_state *s, int64_t now) {
	if (PEEK(turns_left) != 0)
		return true;
	if (now < PEEK(next_round))
		return false;
	uint32_t sleepers = LOAD(s->sleep.sleepers);
	POKE(next_round, now + (int64_t)sleepers * TURN_LENGTH);
	POKE(turns_left, sleepers);
	return true;
}

/* Counts a turn taken by the holder, and reports whether another is to follow. */
static bool round_goes_on(struct tc_state *s, int64_t now) {
	uint32_t left = PEEK(turns_left);
	if (left == 0)
		return in_round(s, now); /* The claim was a goroutine's, and it still waits. */
	POKE(turns_left, left - 1);
	return left > 1;
}

/* Asks the holder to wake a sleeper when it leaves and, if claim, to reserve the lock for it. */
/* Reports whether the request is new, so that a release under way may not see it. */
static bool ask(struct tc_state *s, bool claim) {
	return !(OR(s->wanted, TCRIT_WAKE_SLEEPER | (claim ? TCRIT_CLAIM : 0)) & TCRIT_WAKE_SLEEPER);
}

/* Returns when a release that has missed the request, if there is one, has become visible. */
static void outwait_release(struct tc_state *s) {
	for (int look = 0; look <= SPIN_LOOKS && LOAD(s->held) == TCRIT_LOCKED && LOAD(s->wanted) != 0; look++)
		pause_between_looks();
}

static void sleep_once(struct tc_state *s, int64_t now, int64_t waited, int64_t left) {
	bool starved = waited >= TCRIT_STARVED_AFTER;
	ADD(s->sleep.sleepers, 1);
	/* Read before asking: the wake that answers the request advances it. */
	uint32_t seen = LOAD(s->sleep.generation);
	if (ask(s, starved && in_round(s, now)))
		outwait_release(s);
	uint32_t held = LOAD(s->held);
	/* Sleep briefly at first, in case the wake is missed. Sleep longer as the wait grows, to save CPU. */
	int64_t limit = held == TCRIT_LOCKED && starved ? least(waited, TCRIT_MAX_SLEEP) : TCRIT_STARVED_AFTER;
	if (held != TCRIT_FREE)
		os_sleep(&s->sleep, seen, least(limit, left));
	ADD(s->sleep.sleepers, -1);
}

/* Takes the lock, unless timeout runs out first. */
static SLOW bool contend(struct tc_state *s, int64_t timeout) {
	int error = os_error();
	int64_t since = os_now(), waited = 0;
	bool slept = false;
	uint32_t from;
	while ((from = spin(s, slept)) == TCRIT_LOCKED && waited < timeout) {
		sleep_once(s, since + waited, waited, timeout - waited);
		slept = true;
		waited = os_now() - since;
	}
	bool claim = from == TCRIT_RESERVED && round_goes_on(s, since + waited);
	if (slept && LOAD(s->sleep.sleepers) != 0)
		ask(s, claim);
	/* After a timeout, take the lock if it is free: otherwise no holder would see that request. */
	bool took = from != TCRIT_LOCKED || try_reserved(s);
	os_set_error(error);
	return took;
}

static inline bool enter_within(int64_t timeout) {
	int64_t me = self();
	struct tc_state *s = PEEK(threadcritical_linked);
	if (PEEK(s->owner) == me) {
		uint32_t extra = PEEK(s->extra);
		if (extra >= TCRIT_MAX_DEPTH - 1)
			die("threadcritical: entering would overflow the depth of the section\n");
		POKE(s->extra, extra + 1);
		tsan_acquire(PEEK(threadcritical_linked)); /* Go, which tells it nothing, may have taken the first level. */
		return true;
	}
	if (!SWAP_IF(s->held, TCRIT_FREE, TCRIT_LOCKED) && !(timeout > 0 ? contend(s, timeout) : try_reserved(s)))
		return false;
	POKE(s->owner, me);
	tsan_acquire(PEEK(threadcritical_linked));
	return true;
}

/* The longest timeout is 292 years. */
void threadcritical_enter(void) { enter_within(INT64_MAX); }

bool threadcritical_try_enter(void) { return enter_within(0); }

bool threadcritical_try_enter_for(int64_t nanoseconds) { return enter_within(nanoseconds); }

void threadcritical_leave(void) {
	int64_t me = self();
	struct tc_state *s = PEEK(threadcritical_linked);
	int64_t owner = PEEK(s->owner);
	if (owner != me)
		die(owner == 0 ? "threadcritical: threadcritical_leave of a section that is not locked\n"
		               : "threadcritical: threadcritical_leave of a section that another thread holds\n");
	tsan_release(PEEK(threadcritical_linked));
	uint32_t extra = PEEK(s->extra);
	if (extra != 0) {
		POKE(s->extra, extra - 1);
		return;
	}
	POKE(s->goroutine, 0);
	POKE(s->owner, 0);
	/* Not a full fence, which would cost as much as entering. So the processor may
	 * let the load pass the store and miss a request; the compiler may not. */
	__atomic_store_n(&s->held, TCRIT_FREE, __ATOMIC_RELEASE);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (LOAD(s->wanted) & TCRIT_WAKE_SLEEPER)
		wake_next(s);
}

int threadcritical_depth(void) {
	int64_t me = self();
	struct tc_state *s = PEEK(threadcritical_linked);
	return PEEK(s->owner) == me ? (int)PEEK(s->extra) + 1 : 0;
}
