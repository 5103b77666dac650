/*
 * The model of Mutex, the global section and RWMutex; README.md explains it.
 * This file has the settings, the shared memory and the promises.
 */
#include "common.pml"

/* Thread 0 starts as the holder. */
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
#ifndef MANAGED /* Those that package thread may suspend, for a while or for good. */
#define MANAGED 0
#endif
#ifndef IN_C /* Those that run C. */
#define IN_C 0
#endif
#ifndef PARK_ONLY /* Those that never sleep in the OS, even for the global section. */
#define PARK_ONLY 0
#endif
#ifndef READERS /* Those that read. If there are any, the lock is an RWMutex. */
#define READERS 0
#endif
#ifndef DOWNGRADE /* Writers that call Downgrade, and then RUnlock. */
#define DOWNGRADE 0
#endif
#ifndef LINGERS /* Those that may hold the lock for a few ticks of the clock. */
#define LINGERS 0
#endif
#ifndef STAYS /* Those that never give up their read lock. Timed waits then always run out. */
#define STAYS 0
#endif

/*
 * Switches, off unless defined:
 *
 *   GLOBAL         the lock is the global section
 *   SPREAD         a reader may set the spread bit
 *   STORE_BUFFER   the load in Unlock may pass its store, as on amd64
 *   SLOW_STORE     the same, and the store may outlast outwaitRelease
 *   PROMPT         there is no watchdog, and no waiter may need the end of a bounded sleep
 *   FINE           each look at a queue, and each of the watchdog's looks, is a step
 *   RESTARTS       starting and stopping the watchdog are several steps, not one
 *   UNHURRIED      time passes only when nothing else can happen
 */
#if defined(SLOW_STORE) && !defined(STORE_BUFFER)
#define STORE_BUFFER
#endif
#if defined(PROMPT) || IN_C == BIT(THREADS) - 1
#define NO_WATCHDOG
#endif

mtype = {
	/* Waiting */
	atomic_take, ask_before_parking, look_before_parking, outwait_release, take_idle_reservation,
	keep_wake_on_withdrawal, answer_own_request, entitle_on_withdrawal, clear_when_parking,
	pass_on_when_winning, clear_when_winning, clear_before_looking, try_when_giving_up, report_last_try,
	pass_on_when_giving_up, pass_on_when_suspended, clear_when_passing_on, wake_by_helper, leave_room,
	/* Releasing */
	unlock_never_waits, room_after_requests, answering_before_wake, clear_after_no_wake, look_after_clearing, unreserve,
	/* The watchdog */
	watch_when_parking, watch_when_waking, watch_behind_sleeper, rescue,
	safe_needs_request, safe_needs_holder, safe_needs_closed,
	keep_when_busy, keep_when_shared, request_a_tick_old, unwatch_by_swap, look_after_stopping, push_before_running,
	/* The global section */
	generation, generation_before_asking, look_before_sleeping, outwait_in_os, bounded_sleep, sleeper_answers,
	pass_on_to_sleepers, ask_before_last_try, c_pass_on, c_outwait, c_turn_lapses,
	/* RWMutex */
	reader_minds_writer, writer_minds_readers, last_reader_answers, sleep_only_if_closed, closed_lapses,
	try_ignores_closed, admit_clears_requests, admit_wakes_next, reader_clears_requests,
	last_try_closes, entitled_writer_retries, reopen_when_giving_up, wake_when_reopening, room_after_reopening,
	downgrade_in_one_step, downgrade_answers
}

#define WakeParked 1
#define WakeSleeper 2
#define Claim 8

/* lockstate.Lock. */
byte Held = (READERS & BIT(0) -> oneReader : Locked);
byte Wanted;

/* The rest is not in the code. */
byte holders = BIT(0);
byte readers = READERS;             /* Those that hold or want a read lock. */
byte unfinished = BIT(THREADS) - 1; /* Those that must still finish. */
byte waiting;
byte suspended;
bool unlocking;
bool buffered; /* Unlock's store has yet to reach memory. */

#include "time.pml"
#include "sleep.pml"
#include "release.pml"
#include "watchdog.pml"
#include "contend.pml"
#include "c.pml"

#if IN_C == BIT(THREADS) - 1
#define BY_LANGUAGE(c, go) c
#elif IN_C
#define BY_LANGUAGE(c, go) WHEN(AMONG(IN_C)) c OTHERWISE go fi
#else
#define BY_LANGUAGE(c, go) go
#endif

/* Clears what a finished call knew, so that equal states look equal. */
inline forget() {
	DROP(waiting); DROP(current); DROP(seeing);
	answering = false; entitled = false; joined = false; asks = false; missed = false;
	sawHolder = false; yes = false; held = 0; rounds = 0
}

active [THREADS] proctype thread() {
	bool again = AMONG(AGAIN);
	bool took = (me == 0);
	bool answering, entitled, joined, asks, missed, sawHolder, reserved, wokeSleeper, woke, yes;
	byte held, bits, chosen, rounds;

	atomic {
		do
		:: WHEN(!took)
				ADD(waiting);
				BY_LANGUAGE(c_contend(), wait());
				PROMISE(timeouts, took == AMONG(holders));
				PROMISE(reacquire, took || sawHolder);
				forget()
			END;
#if LINGERS
			WHEN(took && AMONG(LINGERS)) linger() END;
#endif
			WHEN(took) BY_LANGUAGE(c_leave(), leave()) END;
			WHEN(again) again = false OTHERWISE break fi
		od;
stopped:
		forget();
		again = false;
		DROP(unfinished); BLOCK;
end:
		false
	}
}

/* The goroutines that wakeFromWaiter and reopen start, one after another. */
active proctype helper() {
	bool woke, yes;
	byte bits, chosen;
	atomic {
		do
		:: WHEN(wakers + reopeners == 0) BLOCK END;
end:			timeout && AMONG(runnable);
			if
			:: wakers != 0 -> wakers--; ADD(seeing)
#if READERS
			:: reopeners != 0 -> reopeners--; ADD(seeing); WHEN(Front == 0) nudgeReaders() END; pause()
#endif
			:: else
			fi;
			WHEN(AMONG(seeing)) wakeOne(writersFirst); woke = false; DROP(seeing) END
		od;
stopped:
		false
	}
}

#ifndef NO_WATCHDOG
active proctype watchdog() {
	bool woke, yes, wasMoved, wasQuiet;
	byte held, chosen;
	atomic {
		runWatchdog();
stopped:
		false
	}
}
#endif

active proctype clock() {
	do
	:: atomic {
		timeout && runnable == 0 && (unfinished | sleeping) != 0 ->
		PROMISE(release, !unlocking);
#ifdef PROMPT
		PROMISE(prompt, unfinished == 0 || standingBack != 0);
#endif
		PROMISE(reacquire, ticks < PATIENCE || !HAS(unfinished, BIT(0)));
		PROMISE(wake, ticks < PATIENCE || unfinished == 0);
		PROMISE(rest, ticks < PATIENCE);
		tick()
	}
	:: atomic {
		timeout && (runnable | unfinished | sleeping) == 0 ->
#if !FROZEN && !STAYS
		WHEN(suspended == 0)
			PROMISE(zeros, (Held & ~spread) == Free && Users == 0 && Sleepers == 0 && sleeperDue == 0);
#if !IN_C && !(TIMED && defined(SLOW_STORE))
			/* README.md says when a request may be left. */
			PROMISE(zeros, (Wanted & ~WakeSleeper) == 0)
#endif
		END;
#endif
		break
	}
#if MANAGED
	:: atomic { timeout && !everSuspended -> suspended = MANAGED; everSuspended = true }
#endif
#if defined(GLOBAL) && !defined(PROMPT) && !defined(UNHURRIED)
	:: atomic { timeout && sleeperDue != 0 && MAY_END_EARLY -> sleeperDue = 0 }
#endif
	od
}
