/* watchdog.go, for one lock. */

bool requested, running, started;
byte idle = BIT(THREADS); /* The watchdog, while none runs. */
byte standingIn; /* Those that poll until the store buffer drains. */
bool bufferedAllTick;

#define WATCHDOG BIT(THREADS)

inline startTick() {
	sleeping = sleeping | WATCHDOG; bufferedAllTick = buffered
}

#if defined(NO_WATCHDOG)
/* standInForWatchdog, whose poll outlasts a store buffer. */
inline watch() {
#ifdef STORE_BUFFER
	WHEN(waiting && WITH(stand_in) && buffered) step(); WHEN(buffered) standingIn = standingIn | BIT(me); BLOCK END END
#else
	skip
#endif
}
#elif defined(RESTARTS)
inline watch() {
	step();
	WHEN(watched)
		called = checking
	OTHERWISE
		WHEN(WITH(push_before_running)) step(); requested = true END;
		step();
		WHEN(!running) step(); started = true; RESUME(idle) END;
		WHEN(!WITH(push_before_running)) step(); requested = true END
	fi
}
#else
inline watch() {
	step();
	WHEN(watched) called = checking OTHERWISE watched = true; startTick() fi
}
#endif

/* Waits for the clock, or not. A store buffer drains well within a tick. */
#ifdef UNHURRIED
#define TICK_MAY_END false
#else
#define TICK_MAY_END (MAY_END_EARLY && runnable != 0 && AMONG(sleeping) && !bufferedAllTick)
#endif
#define finishTick() \
	timeout && (AMONG(runnable) || TICK_MAY_END); \
	sleeping = sleeping & ~WATCHDOG; RESUME(WATCHDOG); bufferedAllTick = false

#ifdef FINE
#define finePause() pause()
#else
#define finePause() yes = false
#endif

/* A burst is any number from one up. */
inline rescueSome() {
	do
	:: finePause(); RoomWakeParked();
		if
		:: yes
		:: yes = false; break
		fi
	od
}

inline check() {
	checking = true;
	finePause(); wasMoved = moved && WITH(keep_when_moved); moved = false;
	finePause(); askedBefore = asked || !WITH(request_a_tick_old); asked = (Wanted & WakeParked) != 0;
	finePause();
	if
	:: wasMoved
	:: !wasMoved && HasParked ->
		finePause();
		/* cutOffByC depends on the clock, so with C any check may rescue. */
		if
		:: (!asked || Held != Locked || IN_C) && WITH(rescue) -> checking = false; called = false; askedBefore = false; rescueSome()
		:: asked && Held == Locked || !WITH(rescue) -> yes = askedBefore && !(IN_C && WITH(keep_when_shared))
		fi
	:: else -> yes = true
	fi;
	wasMoved = false; askedBefore = false;
	WHEN(yes)
		finePause();
		WHEN(!called || !WITH(unwatch_by_swap)) watched = false; moved = false; asked = false END
	END;
	checking = false; called = false
}

#ifdef RESTARTS
/* It may end as soon as it has nothing to watch. */
inline patrol() {
	do
	:: WHEN(!watched) pause(); WHEN(!requested) break END END;
		/* adopt, which drops a request for a lock that is watched. */
		requested = false; watched = true;
		startTick(); yes = false; BLOCK;
		finishTick();
		check()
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
		check();
		WHEN(watched) startTick() END
	od
}
#endif
