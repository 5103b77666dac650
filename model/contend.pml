/*
 * A wait: contend.go, contend_os.go and readers.go. Inlines are named for their Go function.
 * A loop that repeats a load and a swap is one step, since a swap that fails changes nothing.
 */

#define reading AMONG(READERS)

inline enter(next) {
	PROMISE(exclusion, (holders & ~(reading -> readers : 0)) == 0);
#if FROZEN
	/* A run in which it wins is a run of the case in which it cannot be frozen. */
	WHEN(AMONG(FROZEN)) goto stopped END;
#endif
	Held = next; ADD(holders); DROP(waiting);
	took = true; sawHolder = false; entitled = false; rounds = 0; ticks = 0
}

inline take(evenIfReserved) {
	step();
	WHEN((vacant(Held) || Held == oneReader && !WITH(writer_minds_readers)) && (Held != Reserved || evenIfReserved))
		WHEN(!WITH(atomic_take)) step() END;
		enter(Locked)
	END
}

/* A reader in the table is counted in the word; table.pml shows that the sum is kept. */
inline read(evenIfKept, evenIfClosed) {
	step();
	if
	:: vacant(Held) && (Held == Free || evenIfKept) -> enter(oneReader)
	:: !vacant(Held) && (Held != Locked || !WITH(reader_minds_writer)) && (!HAS(Held, closed) || evenIfClosed) ->
		enter(Held + oneReader);
#ifdef SPREAD
		MAYBE pause(); Held = Held | (HAS(Held, awaited) -> 0 : spread) fi
#endif
	:: else
	fi
}

inline write() {
	do
	:: take(entitled);
		WHEN(took) break END;
		step();
		if
		:: HAS(Held, spread) -> Held = Held & ~spread
		:: HAS(Held, Locked | Reserved | closed) && !(vacant(Held) && entitled && WITH(entitled_writer_retries)) -> break
		:: else -> Held = Held | (Held >= oneReader -> closed | awaited : 0)
		fi
	od
}

/* Only the last try of a spin can change anything, unless it is an RWMutex's writer that spins. */
inline spin() {
#if READERS
	if
	:: reading -> read(entitled, entitled)
	:: !reading && !joined /* It may give way to a waiter that is awake. */
	:: !reading -> do :: write(); if :: !took :: break fi od
	fi
#else
	take(entitled)
#endif
}

/* The last try of a waiter that gives up. */
inline lastTry() {
#if READERS
	if
	:: reading -> read(WITH(try_ignores_closed), false)
	:: !reading && WITH(last_try_closes) -> entitled = true; write(); entitled = false
	:: else -> take(true)
	fi;
#else
	take(true);
#endif
	sawHolder = !took && (holders != 0 || buffered)
}

/* Any waiter that may claim a turn may be starved. Only a request that is really missed is outwaited. */
inline ask(what, mayClaim) {
	step();
	missed = buffered && !HAS(Wanted, what);
	if
	:: Wanted = Wanted | what
	:: mayClaim -> Wanted = Wanted | what | Claim
	fi
}

inline outwaitRelease(kept) {
#if defined(STORE_BUFFER) && !defined(SLOW_STORE)
	WHEN(missed && kept) timeout && (!buffered || Wanted == 0) END;
#endif
	missed = false
}

inline mustSleep() {
	step();
	if
	:: !WITH(look_before_parking) -> yes = true
	:: WITH(look_before_parking) && vacant(Held) ->
		WHEN(Held == Free || HAS(Held, closed) && WITH(closed_lapses) || Held == Reserved && WITH(take_idle_reservation))
			step(); yes = Answering
		OTHERWISE
			yes = true
		fi
	:: else -> yes = HAS(Held, Locked | closed) || Held != Free && !WITH(sleep_only_if_closed)
	fi
}

inline park() {
	entitled = false;
	step(); ADD(queued);
	step(); asks = answering || !Answering;
	WHEN(answering && WITH(clear_when_parking)) Answering = false END;
	WHEN(asks && WITH(ask_before_parking)) ask(WakeParked, AMONG(promoted)) END;
	answering = false; asks = asks && WITH(answer_own_request);
	WHEN(WITH(watch_when_parking)) watch() END;
	outwaitRelease(WITH(outwait_release));
	mustSleep();
	WHEN(!yes)
		step(); Withdraw();
		entitled = answering;
		answering = answering && WITH(keep_wake_on_withdrawal) || asks; asks = false;
		WHEN(!entitled && WITH(entitle_on_withdrawal)) step(); entitled = vacant(Held) END
	OTHERWISE
		asks = false;
		SleepForLock();
		entitled = AMONG(woken | nudged);
		Withdraw();
#if IN_C
		WHEN(answering) step(); entitled = entitled && Sleepers == 0 END /* behindC */
#endif
	fi
}

/* Go and C share these steps. */
inline sleepOnce(mayClaim, outwaits) {
	step(); Sleepers++;
	WHEN(WITH(generation_before_asking)) step(); ADD(current) END;
	ask(WakeSleeper, mayClaim);
	answering = false; entitled = false;
	outwaitRelease(outwaits);
	step(); held = (WITH(look_before_sleeping) -> Held : Locked);
	WHEN(held != Free)
		WHEN(!WITH(generation_before_asking)) step(); ADD(current) END;
		osSleep()
	END;
	DROP(current);
	step(); Sleepers--; DROP(standingBack)
}

inline sleepInOS() {
	yes = false;
	WHEN(!AMONG(PARK_ONLY)) step(); yes = sleeperDue == 0 END;
	WHEN(yes && !(answering && IN_C)) HasParked(); yes = !yes END;
	WHEN(yes) step(); yes = sleeperDue == 0 END;
	WHEN(yes)
		sleeperDue = BIT(me);
		step(); Answering = true;
		sleepOnce(AMONG(promoted), WITH(outwait_in_os));
		step(); DROP(sleeperDue);
		fineStep(); moved = watched;
		MAYBE ADD(promoted) fi;
		answering = WITH(sleeper_answers); entitled = true;
		yes = true
	END
}

/* Without C, another goroutine sleeps in the OS only if one was late. */
inline askForSleepers(kept) {
#ifdef GLOBAL
	WHEN(kept) step(); WHEN(Sleepers != 0) step(); Wanted = Wanted | WakeSleeper END END
#else
	skip
#endif
}

inline passOnUnused() {
	WHEN(answering)
		answering = false;
		askForSleepers(true);
		WHEN(WITH(clear_when_passing_on)) step(); Answering = false END;
		wakeFromWaiter()
	END
}

inline sleep() {
	WHEN(!joined) Join() END;
#ifdef GLOBAL
	sleepInOS();
	WHEN(!yes) park() END;
#else
	park();
#endif
#if MANAGED
	WHEN(AMONG(MANAGED))
		step();
		WHEN(AMONG(suspended))
			WHEN(WITH(pass_on_when_suspended)) passOnUnused() END;
			if
			:: goto stopped
			:: pause(); DROP(suspended)
			fi
		END
	END
#endif
}

inline admitReaders() {
	WHEN(WITH(admit_clears_requests)) pause(); Wanted = 0 END;
	nudgeReaders();
	WHEN(WITH(admit_wakes_next)) pause(); wakeOne(writersFirst); woke = false END
}

inline passOnAsHolder() {
	answering = false;
#if READERS
	WHEN(reading) admitReaders() END;
#endif
	WHEN(!reading)
		askForSleepers(WITH(pass_on_to_sleepers));
		WHEN(WITH(clear_when_winning) && WITH(clear_before_looking)) pause(); Answering = false END;
		HasParked(); asks = yes;
		WHEN(!WITH(clear_before_looking)) pause(); Answering = false END;
		WHEN(asks) asks = false; pause(); Wanted = Wanted | WakeParked END
	END
}

inline reopen() {
	step(); Room();
	step();
	WHEN(Back == 0)
		step();
		WHEN(HAS(Held, closed))
			Held = Held & ~closed;
			WHEN(WITH(room_after_reopening)) step(); Room() END;
			HasParked();
			WHEN(yes && WITH(wake_when_reopening)) step(); reopeners = reopeners + AMONG(seeing); RESUME(HELPER) END
		END
	END
}

inline giveUp() {
	entitled = false;
	askForSleepers(answering && WITH(ask_before_last_try));
	WHEN(WITH(try_when_giving_up)) lastTry() END;
	WHEN(!took)
#if READERS
		WHEN(!reading && WITH(reopen_when_giving_up)) reopen() END;
#endif
		WHEN(WITH(pass_on_when_giving_up)) passOnUnused() END
	END;
	took = took && WITH(report_last_try)
}

/* Every call that takes the lock. The fast path is a spin that wins, and TryLock a wait that gives up at once. */
inline wait() {
	do
	:: spin();
		if
		:: took -> break
#if TIMED
		:: !took && AMONG(TIMED) -> giveUp(); break
#endif
		:: !took ->
			rounds = (runnable == BIT(me) -> rounds + 1 : 0);
			PROMISE(progress, rounds < 4);
			sleep()
		fi
	od;
	WHEN(joined)
		if
		:: took && answering && WITH(pass_on_when_winning) -> passOnAsHolder()
#if READERS
		:: took && !answering && reading && WITH(reader_clears_requests) ->
			HasParked();
			WHEN(!yes) pause(); WHEN(Wanted != 0) answerRequests(writersFirst) END END
#endif
		:: else
		fi;
		WHEN(WITH(leave_room)) Leave() END
	END
}
