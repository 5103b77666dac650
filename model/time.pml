/*
 * Interleaving, freezing and time.
 *
 * Each process is one atomic block that gives way only at pause, so that the search
 * stores one state for each access to shared memory and none for local work. Pause
 * does that by waiting for Promela's timeout: it comes once every process has paused.
 */
byte runnable = BIT(THREADS) - 1;
bool everSuspended;

#define HELPER BIT(THREADS)
#define WATCHDOG BIT(THREADS + 1)

#define ADD(set) set = set | BIT(me)
#define DROP(set) set = set & ~BIT(me)
#define BLOCK DROP(runnable)
#define RESUME(set) runnable = runnable | (set) & (unfinished | HELPER | WATCHDOG)

/* Most inlines return their result in yes, which therefore never outlives a step. */
inline pause() {
	yes = false;
	timeout && AMONG(runnable)
}

/* A pause at which a waiter may be frozen. */
#if FROZEN
inline step() {
	if
	:: AMONG(FROZEN & waiting) -> goto stopped
	:: true
	fi;
	pause()
}
#else
#define step() pause()
#endif

#ifdef FINE
#define fineStep() step()
#else
#define fineStep() yes = false
#endif

/*
 * A bounded sleep may end at any moment, or last until everything else has come
 * to a stop and the clock ticks. PATIENCE such ticks without anyone taking the lock
 * are a failure. That turns "in the end" into an assertion, with no need of fairness.
 */
#define PATIENCE 6

byte ticks;
byte sleeping; /* Those whose sleep the next tick ends. */

/* Once the clock is counting, sleeps run their full length. */
#define MAY_END_EARLY (ticks == 0)

inline tick() {
	ticks++;
	RESUME(sleeping);
	inKernel = inKernel & ~sleeping;
	sleeperDue = sleeperDue & sleeping; /* A sleeper that is not about to come back is late. */
	sleeping = 0
}

/* Long enough for the watchdog to find the waiters safe, and stop watching. */
inline linger() {
	MAYBE
		do
		:: ticks < 2 -> ADD(sleeping); BLOCK; pause()
		:: else -> ticks = 0; break
		od
	fi
}
