/*
 * Interleaving, freezing and time.
 *
 * Each process is one atomic block that gives way only at pause, so that the search
 * stores one state for each access to shared memory and none for local work. Pause
 * does that by waiting for Promela's timeout: it comes once every process has paused.
 */
byte runnable = BIT(THREADS) - 1;

/* Functions return their result in yes, which therefore never outlives a step. */
inline pause() {
	yes = false;
	timeout && AMONG(runnable)
}

/* Comes before each access to shared memory by a thread. */
#if FROZEN
inline step() {
	if
	:: waiting && AMONG(FROZEN) -> goto stopped
	:: true
	fi;
	pause()
}
#else
#define step() pause()
#endif

#define BLOCK runnable = runnable & ~BIT(me)
#define RESUME(set) runnable = runnable | (set) & (unfinished | BIT(THREADS))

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
	sleeping = 0
}
