/* The root package, but for the watchdog. Most inlines are named for their Go function. */

inline loadHeld() {
	step(); held = Held;
	sawLocked = sawLocked || AMONG(TIMED) && held == Locked
}

/* Swaps Held from held to Locked. */
inline take() {
	WHEN(Held == held || !WITH(atomic_take))
		PROMISE(exclusion, holders == 0);
#if FROZEN
		/* A run in which it wins is a run of the case in which it cannot be frozen. */
		WHEN(AMONG(FROZEN)) goto stopped END;
#endif
		Held = Locked; holders = holders | BIT(me);
		took = true; waiting = false; sawLocked = false; ticks = 0
	END;
	held = 0
}

inline move(from, to) {
	pause();
	WHEN(Held == from) Held = to; yes = true END
}

inline mayReserve() {
	if
	:: move(Free, Reserved); reserved = yes
	:: true
	fi
}

/* Its last look or swap decides it; those before change nothing. */
inline TryLock() {
	loadHeld();
	WHEN(held != Locked) take() END
}

/* Skipping the write when the bits are set already is the same as making it at the load. */
inline ask(what) {
	step(); Wanted = Wanted | (what); bits = 0
}

inline passOn() {
	WHEN(answering)
		answering = false;
		WHEN(WITH(clear_before_looking)) step(); Answering = false END;
		step(); bits = (HasParked -> WakeParked : 0);
		WHEN(!WITH(clear_before_looking)) step(); Answering = false END;
#ifdef GLOBAL
		WHEN(sleptInOS && WITH(pass_on_to_sleepers)) step(); bits = bits | (Sleepers != 0 -> WakeSleeper : 0) END;
#endif
		WHEN(bits != 0) ask(bits) END
	END
}

inline wakeParked() {
	do
	:: WHEN(WITH(answering_before_wake)) pause(); Answering = true END;
		pause(); RoomWakeParked();
		WHEN(yes)
			WHEN(!WITH(answering_before_wake)) pause(); Answering = true END;
			break
		END;
		WHEN(reserved && WITH(unreserve)) move(Reserved, Free) END;
		pause(); Answering = false;
		pause();
		WHEN(!HasParked || !WITH(look_after_clearing)) break END
	od
}

inline wakeNext() {
	pause();
	WHEN(Held != Locked || IN_C) pause(); bits = Wanted; Wanted = 0 END;
	WHEN(bits != 0)
#ifndef NO_WATCHDOG
		pause(); moved = watched;
#endif
		bits = bits & ~WakeParked;
		mayReserve();
#ifdef GLOBAL
		WHEN(bits & GoSleeper)
			pause(); Answering = true;
			pause(); sleeperAnswers = GoSleepers != 0 || !WITH(count_go_sleepers)
		END;
		yes = (bits & WakeSleeper) != 0; bits = 0;
		WHEN(yes) wakeSleeper(); reserved = reserved && !yes END;
#endif
		WHEN(!sleeperAnswers) wakeParked() END;
		reserved = false; sleeperAnswers = false;
#ifndef NO_WATCHDOG
		pause();
		WHEN(HasParked && WITH(watch_when_waking)) watch() END
#endif
	END
}

/* Stores Free, and reports whether any of the given bits is wanted. */
inline letGo(mask) {
	pause(); holders = holders & ~BIT(me); took = false;
	if
	:: Held = Free;
		pause(); yes = (Wanted & (mask)) != 0
#ifdef STORE_BUFFER
	/* The load passes the store. If it finds a request, the swap that follows drains the buffer. */
	:: (Wanted & (mask)) == 0 -> buffered = true;
		pause(); Held = Free; buffered = false; bufferedAllTick = false; RESUME(standingIn); standingIn = 0
#endif
	fi
}

inline Unlock() {
	letGo(WakeParked | WakeSleeper | GoSleeper);
	WHEN(yes)
		wakeNext();
		/* The code has no such wait. It is here to show that the check for one can fail. */
		WHEN(!WITH(unlock_never_waits) && Held == Reserved) unlocking++; BLOCK; pause() END
	END
}

/* Only the last look of a spin can change anything. */
inline spin() {
	loadHeld();
#if IN_C
	/* behindSleepers */
	WHEN(held == Reserved && answering && !AMONG(PARK_ONLY)) standsBack(sleptInOS) END;
#endif
	WHEN(held == Free || held == Reserved && answering && !yes) step(); take() END;
	held = 0
}

inline park() {
	step(); queued = queued | BIT(me);
	WHEN(answering && WITH(pass_on_when_parking))
		passOn()
	OTHERWISE
		answering = false;
		step();
		WHEN(!Answering && WITH(ask_before_parking)) ask(WakeParked) END
	fi;
	WHEN(WITH(watch_when_parking)) watch() END;
	step(); held = (WITH(look_before_parking) -> Held : Locked);
	WHEN(held == Reserved) step(); held = (!Answering && WITH(take_idle_reservation) -> Reserved : Locked) END;
	WHEN(held != Locked)
		step(); Withdraw();
		answering = answering && WITH(keep_wake_on_withdrawal) || held == Reserved;
		held = 0
	OTHERWISE
		held = 0;
		SleepForLock()
	fi
}

inline enterOS() {
	if
	:: AMONG(PARK_ONLY) -> yes = false
	:: !AMONG(PARK_ONLY) && answering -> step(); GoSleepers++; yes = true
	:: else ->
		step();
		WHEN(!HasParked) step(); yes = (GoSleepers == 0); GoSleepers = GoSleepers + yes END
	fi
}

/* Go and C share what comes before and after their look at Held. */
inline announce(what) {
	step(); Sleepers++;
	WHEN(WITH(generation_before_asking)) step(); current = current | BIT(me) END;
	ask(what);
	step(); held = (WITH(look_before_sleeping) -> Held : Locked)
}

inline sleepUnlessFree() {
	WHEN(held != Free)
		WHEN(!WITH(generation_before_asking)) step(); current = current | BIT(me) END;
		osSleep()
	END;
	current = current & ~BIT(me);
	step(); Sleepers--; standingBack = standingBack & ~BIT(me);
	sleptInOS = true
}

inline sleepInOS() {
	wasAnswering = answering;
	passOn();
	announce(WakeSleeper | GoSleeper);
	/* osLimit */
	WHEN(held == Reserved)
		step();
		WHEN(Sleepers == 1)
			WHEN(wasAnswering) held = Free OTHERWISE step(); held = (Answering -> Reserved : Free) fi
		END
	END;
	wasAnswering = false;
	sleepUnlessFree();
	step(); GoSleepers--; answering = true
}

inline unblock() {
	step();
	WHEN(AMONG(suspended))
		waiting = false;
		WHEN(WITH(pass_on_when_suspended)) passOn() END;
		WHEN(WITH(wake_when_suspended)) wakeNext() END;
		goto stopped
	END
}

inline sleep() {
#ifdef GLOBAL
	enterOS();
	WHEN(yes) sleepInOS() OTHERWISE park() fi;
#else
	park();
#endif
#if MANAGED
	WHEN(AMONG(MANAGED)) unblock() END
#endif
}

inline giveUp() {
	WHEN(answering && WITH(pass_on_when_giving_up))
		passOn();
		step();
		WHEN(HasParked && WITH(watch_when_giving_up)) watch() END;
		WHEN(WITH(try_when_giving_up)) TryLock() END
	OTHERWISE
		WHEN(WITH(try_when_not_answering)) TryLock() END
	fi;
	took = took && WITH(report_last_try)
}

/* Lock, TryLockFor and LockContext. The fast path is a spin that wins. */
inline Lock() {
	do
	:: spin();
		if
		:: took -> WHEN(WITH(pass_on_when_winning)) passOn() END; break
#if TIMED
		:: !took && AMONG(TIMED) -> giveUp(); break
#endif
		:: !took -> sleep()
		fi
	od
}
