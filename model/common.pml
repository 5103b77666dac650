/* What the three models share. */

/* -DWITHOUT=name removes one of the safeguards that a model lists in its mtype. */
mtype = { nothing }
#ifndef WITHOUT
#define WITHOUT nothing
#endif
#define WITH(safeguard) (WITHOUT != safeguard)

/* Always false. Each gives its name to an assertion. */
bit exclusion, release, reacquire, wake, prompt, progress, timeouts, rest, zeros, together, untouched, misuse;
#define PROMISE(name, kept) assert(name || (kept))

#define WHEN(condition) if :: (condition) ->
#define OTHERWISE :: else ->
#define END :: else fi
#define MAYBE if :: true :: true ->

/* Sets of threads are bit masks. */
#define BIT(thread) (1 << (thread))
#define AMONG(set) (((set) & BIT(me)) != 0)
#define me _pid

/* The Held word. */
#define Free 0
#define Locked 1
#define Reserved 2
#define closed 4
#define awaited 8
#define spread 16
#define oneReader 32
#define HAS(word, bits) (((word) & (bits)) != 0)
#define vacant(word) (((word) & ~(Reserved | closed)) == 0)
