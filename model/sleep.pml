/* The two ways to sleep: package waitq, and the OS. */

/* Front and Back are one set, of which a wake may choose any member. That covers every order. */
byte queued;
byte parked; /* Those that have stopped, and so must be readied. */
byte woken;  /* Those on which a wake has been spent. */

#define HasParked (queued != 0)

inline choose(set) {
	if
	:: set & 1 -> chosen = 1
	:: set & 2 -> chosen = 2
	:: set & 4 -> chosen = 4
	:: set & 8 -> chosen = 8
	:: else
	fi
}

/* Choosing a waiter and readying it are two steps. The caller pauses before the first. */
inline RoomWakeParked() {
	do
	:: choose(queued);
		WHEN(chosen == 0) yes = false; break END;
		queued = queued & ~chosen;
		passedOver = (suspended & chosen) != 0;
		woken = woken | (passedOver -> 0 : chosen);
		WHEN(parked & chosen) parked = parked & ~chosen; pause(); RESUME(chosen) END;
		chosen = 0;
		WHEN(passedOver) passedOver = false; pause() OTHERWISE yes = true; break fi
	od
}

/* Ends the caller's wait, and leaves in answering whether a wake was spent on it. */
inline Withdraw() {
	answering = AMONG(woken);
	queued = queued & ~BIT(me);
	woken = woken & ~BIT(me)
}

/*
 * A sleep that its limit ends looks to others like one that has yet to begin. A timed
 * waiter may also sleep for good, so that stranding it is a failure.
 */
inline SleepForLock() {
	step();
	if
	:: AMONG(queued) -> parked = parked | BIT(me); BLOCK; step()
	:: !AMONG(queued) || AMONG(TIMED)
	fi;
	Withdraw()
}

/* lockstate.Sleep. */
byte Sleepers;
byte current;  /* Those whose reading of Generation is still its value. */
byte standingBack; /* Those in the short sleep that lets a reservation lapse. */
byte inKernel; /* Those that a wake may pick, frozen or not. */

inline osSleep() {
#ifdef PROMPT
	standingBack = standingBack | (held == Reserved -> BIT(me) : 0);
#endif
	held = 0;
	step();
	yes = AMONG(current) || !WITH(generation);
	current = current & ~BIT(me);
	if
	:: !yes || MAY_END_EARLY
	:: yes ->
		inKernel = inKernel | BIT(me);
		sleeping = sleeping | (WITH(bounded_sleep) -> BIT(me) : 0);
		BLOCK
	fi
}

/* Reports whether there seemed to be a sleeper. */
inline wakeSleeper() {
	step(); current = 0;
	step();
	WHEN(Sleepers != 0)
		step();
		choose(inKernel);
		inKernel = inKernel & ~chosen; sleeping = sleeping & ~chosen; RESUME(chosen);
		chosen = 0;
		yes = true
	END
}

/* Whether a waiter has starved is open until the clock counts. Leaves in yes whether it stands back for OS sleepers. */
inline standsBack(starves) {
	step();
	if
	:: yes = Sleepers != 0 && !(starves && ticks > 0)
	:: starves
	fi
}
