/* Copyright (c) 2027 The threadcritical authors. SPDX-License-Identifier: MIT */

/*
 * The memory that C and Go share, and the protocol that both follow on it. The
 * types mirror those of Go's internal/wait/lockstate, and a test compares the two.
 *
 * Take   Swap held from FREE to LOCKED, then write owner. A thread that reads its
 *        own identity in owner is the holder, and counts further levels in extra.
 * Wait   Add one to sleepers, read generation, set WAKE_SLEEPER in wanted (and CLAIM,
 *        once starved), look at held again, sleep in the OS, take one from sleepers.
 *        A leaver can miss a new request, so that look lasts a few microseconds. Every
 *        sleep is bounded, because a frozen sleeper can absorb the wake.
 * Leave  Clear owner, store FREE, load wanted. If a sleeper asked and there is no new
 *        holder, clear the request, swap FREE to RESERVED if it had CLAIM, advance
 *        generation and wake one sleeper.
 * Turns  Newcomers do not take a RESERVED lock. A waiter that has slept does, and claims
 *        again until each sleeper has had a turn. So a turn that was kept for a frozen
 *        waiter lapses after one short sleep.
 * Pass   A waiter that has slept may have consumed the wake that the others needed. When it
 *        takes the lock or times out, it sets WAKE_SLEEPER again for them.
 *
 * C leaves WAKE_PARKED alone. Goroutines that are parked in Go's scheduler are woken
 * by a goroutine that sleeps in the OS, or by Go's watchdog.
 */
#ifndef THREADCRITICAL_STATE_H
#define THREADCRITICAL_STATE_H

#include <stdint.h>

/* Changes whenever this file's layout or protocol does. */
#define THREADCRITICAL_VERSION 1

/* Not TC_: windows.h has a macro TC_RESERVED. */
enum { TCRIT_FREE, TCRIT_LOCKED, TCRIT_RESERVED };
enum { TCRIT_WAKE_PARKED = 1, TCRIT_WAKE_SLEEPER = 2, TCRIT_CLAIM = 8 };
enum { TCRIT_BY_THREAD = 1 };
enum { TCRIT_SLOT_BORROWED = 1, TCRIT_SLOT_ASLEEP = 2, TCRIT_SLOT_SIGNALLING = 4 };
enum { TCRIT_SLOTS = 64, TCRIT_MAX_DEPTH = INT32_MAX };

/* Times, in nanoseconds. */
enum {
	TCRIT_STARVED_AFTER = 500000, /* A waiter passed over for this long claims a turn. */
	TCRIT_MAX_SLEEP = 40000000,   /* The longest that a frozen sleeper can delay another. */
	TCRIT_BLIND_SLEEP = 1000000   /* The longest sleep without an OS object, which no wake reaches. */
};

/* 32-bit x86 would otherwise align these to four bytes, where Go uses eight. */
typedef int64_t tc_int64 __attribute__((aligned(8)));

/* A pthread mutex and condition variable, lent to one sleeper at a time. */
struct tc_slot {
	uint32_t state;
	uint32_t ready;
	tc_int64 deadline;
	tc_int64 mutex[8];
	tc_int64 cond[6];
	tc_int64 timeout[2];
};

struct tc_sleep {
	uint32_t generation;
	uint32_t sleepers;
	void *handle;
	uint32_t next_slot;
	struct tc_slot slots[TCRIT_SLOTS];
};

struct tc_state {
	uint32_t held;
	uint32_t wanted;
	void *room; /* Always null. */
	tc_int64 owner;
	uint32_t extra;
	uint32_t flags;
	tc_int64 goroutine; /* For Go's diagnostics. C only clears it. */
	struct tc_sleep sleep;
};

/* Each thread has one, zeroed when the thread starts. */
struct tc_thread {
	tc_int64 identity; /* Drawn from a counter, because the system reuses its own ids. */
	uint32_t pinned_at; /* Only Go uses it. */
};

#ifdef _WIN32
#define TCRIT_HIDDEN
#else
#define TCRIT_HIDDEN __attribute__((visibility("hidden")))
#endif

/* The state in use. The linker makes this and Go's lockstate.linked one variable. */
extern TCRIT_HIDDEN struct tc_state *threadcritical_linked;

/* Returns the calling thread's record, with its identity set. */
TCRIT_HIDDEN struct tc_thread *threadcritical_thread(void);

#endif
