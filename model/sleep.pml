/* The room and its queues, and sleep in the OS. */

/*
 * Only the room that has users is kept. Nobody waits in one that everyone has left,
 * so whatever is still done to it changes nothing. room.pml has the steps of Join and Leave.
 */
byte Users;
bool Answering;
byte seeing; /* Those whose pointer leads to this room. */

/* Goroutines that wakeFromWaiter and reopen have started for it, and that have yet to run. */
byte wakers, reopeners;

/* Watch and Wakes are counters that are only compared, so each is a bit that says "changed". */
bool watched, called, moved;
bool requested; /* In watchdog.requests. */
bool safe;      /* watched.safe. */

/* A queue is a set, of which a wake may choose any member. That covers every order. */
byte queued;
byte promoted; /* contender.woken. */
byte woken, nudged;

#define QUEUED (queued * AMONG(seeing))
#define Front (QUEUED & promoted)
#define Back (QUEUED & ~promoted & ~READERS)
#define Readers (QUEUED & ~promoted & READERS)

inline Room() {
	WHEN(Users != 0) ADD(seeing) OTHERWISE DROP(seeing) fi
}

inline Join() {
	step(); Users++; ADD(seeing); joined = true
}

inline Leave() {
	step(); Users--; DROP(promoted);
	WHEN(Users == 0)
		Answering = false; seeing = 0; wakers = 0; reopeners = 0;
		watched = false; called = false; moved = false; requested = false; safe = false
	END
}

inline setAnswering(to) {
	Answering = (AMONG(seeing) -> to : Answering)
}

inline HasParked() {
	step();
#ifdef FINE
	WHEN(Back == 0) step(); WHEN(Front == 0) step(); yes = Readers != 0 OTHERWISE yes = true fi OTHERWISE yes = true fi
#else
	yes = QUEUED != 0
#endif
}

inline choose(set) {
	if
	:: set & 1 -> chosen = 1
	:: set & 2 -> chosen = 2
	:: set & 4 -> chosen = 4
#if THREADS > 3
	:: set & 8 -> chosen = 8
#endif
	:: else
	fi
}

/* Queue.Wake. Its callers are never frozen, so to ready the waiter needs no step of its own. */
inline Wake(queue, outcome) {
	do
	:: choose(queue);
		queued = queued & ~chosen; RESUME(chosen);
#if MANAGED
		WHEN(HAS(suspended, chosen))
			nudged = nudged | chosen & READERS; chosen = 0; pause()
		OTHERWISE
#endif
			outcome = outcome | chosen; yes = chosen != 0; chosen = 0;
			break
#if MANAGED
		fi
#endif
	od
}

inline Withdraw() {
	answering = AMONG(woken); promoted = promoted | woken & BIT(me);
	DROP(queued); DROP(woken); DROP(nudged)
}

/*
 * A sleep that its limit ends looks to others like one that has yet to begin. A timed
 * waiter may also sleep for good, so that stranding it is a failure.
 */
inline SleepForLock() {
	if
	:: AMONG(queued) && !(STAYS && AMONG(TIMED)) -> BLOCK
	:: !AMONG(queued) || AMONG(TIMED)
	fi;
	rounds = 0;
	step()
}

/* lockstate.Sleep. */
byte Sleepers;
byte sleeperDue;   /* The goroutine that set it, until that one is late. */
byte current;      /* Those whose reading of Generation is still its value. */
byte inKernel;     /* Those that a wake may pick, frozen or not. */
byte standingBack; /* Those in the short sleep that lets a reservation lapse. */

inline osSleep() {
#ifdef PROMPT
	WHEN(held == Reserved) ADD(standingBack) END;
#endif
	held = 0; rounds = 0;
	step();
	yes = AMONG(current) || !WITH(generation);
	DROP(current);
	if
	:: !yes || MAY_END_EARLY
	:: yes ->
		ADD(inKernel);
		WHEN(WITH(bounded_sleep)) ADD(sleeping) END;
		BLOCK
	fi
}

/* Reports whether there seemed to be a sleeper. */
inline wakeSleeper() {
	pause(); current = 0;
	pause();
	WHEN(Sleepers != 0)
		pause();
		choose(inKernel);
		inKernel = inKernel & ~chosen; sleeping = sleeping & ~chosen; RESUME(chosen);
		chosen = 0;
		yes = true
	END
}
