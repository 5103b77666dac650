/*
 * A Spin model of the lock; README.md explains it, and check.sh runs it.
 * This file has the settings, the shared memory and the promises.
 */

/* Thread 0 starts as the holder. Sets of threads are bit masks. */
#ifndef THREADS
#define THREADS 3
#endif
#ifndef AGAIN /* Those that lock a second time. */
#define AGAIN 0
#endif
#ifndef TIMED /* Those whose wait may run out at any moment. */
#define TIMED 0
#endif
#ifndef FROZEN /* Those that may be frozen for good, at any step of a wait. */
#define FROZEN 0
#endif
#ifndef MANAGED /* Those that package thread may suspend for good. */
#define MANAGED 0
#endif
#ifndef IN_C /* Those that run C. */
#define IN_C 0
#endif
#ifndef PARK_ONLY /* Those that never sleep in the OS, even for the global section. */
#define PARK_ONLY 0
#endif

/*
 * Switches, off unless defined:
 *
 *   GLOBAL         the lock is the global section
 *   STORE_BUFFER   the load in Unlock may pass its store, as on amd64
 *   NO_WATCHDOG    there is no watchdog, as in a synctest bubble
 *   FINE           the watchdog's look at a lock is several steps, not one
 *   RESTARTS       starting and stopping the watchdog are several steps, not one
 *   UNHURRIED      the watchdog ticks only when nothing else can happen
 *   PROMPT         no waiter may need a tick of the watchdog or the end of a bounded sleep
 *   WITHOUT=name   one of these safeguards is removed
 */
mtype = {
	nothing,
	atomic_take, unlock_never_waits, ask_before_parking, look_before_parking, take_idle_reservation,
	keep_wake_on_withdrawal, pass_on_when_winning, pass_on_when_parking, pass_on_when_giving_up,
	pass_on_when_suspended, wake_when_suspended, clear_before_looking,
	try_when_giving_up, try_when_not_answering, report_last_try,
	answering_before_wake, look_after_clearing, unreserve,
	watch_when_parking, watch_when_waking, watch_when_giving_up, stand_in,
	rescue, keep_when_moved, unwatch_by_swap, request_a_tick_old, keep_when_shared,
	look_after_stopping, push_before_running,
	generation, generation_before_asking, look_before_sleeping, bounded_sleep,
	pass_on_to_sleepers, count_go_sleepers,
	c_pass_on, c_turn_lapses
}
#ifndef WITHOUT
#define WITHOUT nothing
#endif
#define WITH(safeguard) (WITHOUT != safeguard)

#define BIT(thread) (1 << (thread))
#define AMONG(set) (((set) & BIT(me)) != 0)
#define me _pid

#define Free 0
#define Locked 1
#define Reserved 2

/* There is no Claim: any wake may reserve the lock, which covers every claim and every long hold. */
#define WakeParked 1
#define WakeSleeper 2
#define GoSleeper 4

/* lockstate.Lock and lockstate.Room. */
byte Held = Locked;
byte Wanted;
bool Answering;
byte GoSleepers;

/* Watch and Wakes are counters that are only compared, so each is a bit that says "changed". */
bool watched;
bool called; /* Since the watchdog read Watch in this check. */
bool moved;  /* Since its last check. */
bool checking;

/* The rest is not in the code. */
byte holders = BIT(0);
byte unfinished = BIT(THREADS) - 1; /* Those that must still finish. */
byte unlocking;
byte suspended;
bool buffered; /* Unlock's store has yet to reach memory. */

/* Always false. Each gives its name to an assertion. */
hidden byte exclusion, release, reacquire, wake, prompt, timeouts, rest;
#define PROMISE(name, kept) assert(name || (kept))

#define WHEN(condition) if :: (condition) ->
#define OTHERWISE :: else ->
#define END :: else fi

#include "time.pml"
#include "sleep.pml"
#include "watchdog.pml"
#include "go.pml"
#include "c.pml"

#if IN_C
#define BY_LANGUAGE(c, go) WHEN(AMONG(IN_C)) c OTHERWISE go fi
#else
#define BY_LANGUAGE(c, go) go
#endif

/* Clears what a finished call knew, so that equal states look equal. */
inline forget() {
	waiting = false; answering = false; sleptInOS = false;
	sawLocked = false; wasAnswering = false; yes = false; held = 0; bits = 0;
	current = current & ~BIT(me)
}

active [THREADS] proctype thread() {
	bool again = AMONG(AGAIN);
	bool took = (me == 0);
	bool waiting, answering, sleptInOS, sawLocked;
	bool wasAnswering, yes, reserved, sleeperAnswers, passedOver;
	byte held, bits, chosen;

	atomic {
		do
		:: WHEN(!took)
				waiting = true;
				BY_LANGUAGE(c_enter(), Lock());
				PROMISE(timeouts, took == AMONG(holders));
				PROMISE(reacquire, took || sawLocked);
				forget()
			END;
			WHEN(took) BY_LANGUAGE(c_leave(), Unlock()) END;
			WHEN(again) again = false OTHERWISE break fi
		od;
stopped:
		forget();
		again = false;
		unfinished = unfinished & ~BIT(me);
		runnable = runnable & ~BIT(me);
end:
		false
	}
}

#ifndef NO_WATCHDOG
active proctype watchdog() {
	bool yes, passedOver, wasMoved, asked, askedBefore;
	byte chosen;
	atomic { runWatchdog() }
}
#endif

/* Time passes here only when nothing else can happen. */
active proctype clock() {
	do
	:: atomic {
		timeout && runnable == 0 && (unfinished | sleeping) != 0 ->
		PROMISE(release, unlocking == 0);
#ifdef PROMPT
		PROMISE(prompt, unfinished == 0 || standingBack != 0);
#endif
		PROMISE(reacquire, ticks < PATIENCE || (unfinished & BIT(0)) == 0);
		PROMISE(wake, ticks < PATIENCE || unfinished == 0);
		PROMISE(rest, ticks < PATIENCE);
		tick()
	}
	:: atomic {
		timeout && (runnable | unfinished | sleeping) == 0 ->
#if !FROZEN && !MANAGED
		PROMISE(rest, Held == Free && Sleepers == 0 && GoSleepers == 0);
#endif
		break
	}
#if MANAGED
	:: atomic { timeout && suspended == 0 -> suspended = MANAGED }
#endif
	od
}
