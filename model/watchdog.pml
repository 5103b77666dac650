/* watchdog.go, for one lock. */

bool running, started;
byte idle = WATCHDOG; /* The watchdog, while none runs. */
bool checking;
bool bufferedAllTick;

inline startTick() {
	sleeping = sleeping | WATCHDOG; bufferedAllTick = buffered
}

inline watch() {
#if defined(NO_WATCHDOG)
	skip
#elif defined(RESTARTS)
	step();
	WHEN(watched && AMONG(seeing))
		called = safe || checking
	OTHERWISE
		WHEN(WITH(push_before_running)) step(); requested = requested || AMONG(seeing) END;
		step();
		WHEN(!running) step(); started = true; RESUME(idle) END;
		WHEN(!WITH(push_before_running)) step(); requested = requested || AMONG(seeing) END
	fi
#else
	step();
	WHEN(AMONG(seeing)) WHEN(watched) called = safe || checking OTHERWISE watched = true; startTick() fi END
#endif
}

inline watchIfParked() {
#ifndef NO_WATCHDOG
	HasParked();
	WHEN(yes) watch() END
#else
	skip
#endif
}

/* Waits for the clock, or not. A store buffer drains well within a tick. */
#ifdef UNHURRIED
#define TICK_MAY_END false
#else
#define TICK_MAY_END (MAY_END_EARLY && runnable != 0 && AMONG(sleeping) && !bufferedAllTick)
#endif
#define finishTick() \
	timeout && (AMONG(runnable) || TICK_MAY_END); \
	DROP(sleeping); ADD(runnable); bufferedAllTick = false

inline wakeIsComing() {
	fineStep(); held = Held;
	fineStep();
#if IN_C
	yes = held == Locked && sleeperDue != 0;
#else
	yes = (Wanted != 0 || !WITH(safe_needs_request)) &&
		(vacant(held) -> !WITH(safe_needs_holder) : HAS(held, Locked | closed) || !WITH(safe_needs_closed));
#endif
	held = 0
}

/* A burst is any number from one up. */
inline rescueSome() {
	do
	:: pause(); wakeOne(writersFirst);
		if
		:: woke -> woke = false
		:: woke = false; break
		fi
	od;
	fineStep(); moved = moved && !AMONG(seeing)
}

/* Once its room is empty, the rest of a check changes nothing. */
#define STILL(changed) (AMONG(seeing) && (changed))

inline check() {
	checking = true; ADD(seeing);
	wasQuiet = (safe || !WITH(request_a_tick_old)) && (!called || !WITH(keep_when_busy)); called = false;
	fineStep(); wasMoved = STILL(moved) && WITH(keep_when_busy); moved = moved && !AMONG(seeing);
	wakeIsComing(); safe = STILL(yes);
#ifdef FINE
	HasParked();
#else
	yes = QUEUED != 0;
#endif
	if
	:: wasMoved
	:: !wasMoved && yes && !safe && WITH(rescue) -> wasQuiet = false; checking = false; called = false; rescueSome()
	:: !wasMoved && (!yes || safe && wasQuiet && !(IN_C && WITH(keep_when_shared))) ->
		wasQuiet = false;
		fineStep();
		WHEN(STILL(!called || !WITH(unwatch_by_swap))) watched = false; moved = false; safe = false END
	:: else
	fi;
	wasMoved = false; wasQuiet = false; checking = false; called = called && safe; DROP(seeing)
}

#ifdef RESTARTS
/* It may end as soon as it has nothing to watch. */
inline patrol() {
	do
	:: WHEN(!watched) pause(); WHEN(!requested) break END END;
		requested = false; watched = true;
		startTick(); yes = false; BLOCK;
		finishTick();
		WHEN(watched) check() END
	od
}

inline runWatchdog() {
	do
	:: idle = WATCHDOG; BLOCK;
end:		timeout && AMONG(runnable);
		idle = 0;
		do
		:: started = false;
			WHEN(!requested) break END;
			pause(); running = true;
			patrol();
			/* One that was started meanwhile may have lost the swap, and ended. */
			pause(); running = false; started = false;
			pause();
			WHEN(!WITH(look_after_stopping) && !started) break END
		od
	od
}
#else
inline runWatchdog() {
	do
	:: yes = false; BLOCK;
end:		finishTick();
		WHEN(watched) check() END;
		WHEN(watched) startTick() END
	od
}
#endif
