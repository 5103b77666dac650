/*
 * An RWMutex's change of mode: readertable.go, and the parts of readers.go that use it.
 * There is no queue here. A waiter stands still until its next try can do something.
 *
 * A stalled thread is one that the search does not run for a while, and it tries every such
 * while. So if no call can go round its loop without end, none waits for a frozen thread.
 */
#include "common.pml"

#ifndef READERS /* How many threads read. */
#define READERS 2
#endif
#ifndef WRITERS /* How many call Lock or TryLock. */
#define WRITERS 1
#endif
#ifndef AGAIN /* The set of readers that lock a second time. */
#define AGAIN 0
#endif
#ifndef SURPLUS /* How many call RUnlock without having locked. */
#define SURPLUS 0
#endif
#ifndef COPY /* 1 if the lock starts as a copy of an idle one that has a table. */
#define COPY 0
#endif

mtype = {
	closed_until_spread, enter_minds_seal, leave_minds_seal, no_count_below_zero, seal_slots, gather_only_once,
	gatherer_holds_table, no_table_revival, drop_table, drop_unused_table, one_table, spread_minds_writer,
	spread_needs_reader, writer_gathers, try_gathers, gather_before_panic,
	replace_copied_table, replace_only_if_spread
}

#define TABLES (2 + COPY) /* Readers make no more. */
#define SLOTS 2
#define nil 0
#define sealed 1
#define oneInSlot 2
#define MOST_ROUNDS 8

byte Held = COPY * spread;
byte table = COPY; /* RWMutex.table. */
bool multiplier[TABLES + 2];
byte users[TABLES + 2];
byte counts[(TABLES + 1) * SLOTS];
#define count counts[(t - 1) * SLOTS + slot]

/* In a copy, table 1 is the original's. */
#define openTable (table == COPY -> nil : table)

/* The rest is not in the code. */
byte made = COPY;
byte inside; /* Read locks taken, less those given up. */
bool writing;
byte panics;
byte finished;

#define LOCALS byte t, slot, sum, rounds; bool yes

inline round() {
	rounds++; PROMISE(progress, rounds < MOST_ROUNDS)
}

/* Stacks move, and the multiplier changes, so a thread's own slot is any. */
inline own() {
	if
	:: slot = 0
	:: slot = 1
	fi
}

inline countIn() {
	PROMISE(exclusion, !writing); inside++
}

inline countOut() {
	PROMISE(misuse, inside > 0); inside--
}

inline letGo() {
	atomic { users[t]--; yes = users[t] == 0 }
	atomic { WHEN(yes && table == t) table = nil END; yes = false }
}

inline newTable() {
	made++; users[made] = 1; table = made
}

inline gather() {
	do
	:: atomic { t = table; WHEN(t == nil) break END }
		yes = t == openTable;
		atomic {
			yes = yes && (users[t] > 0 || !WITH(no_table_revival));
			WHEN(yes) users[t] = users[t] + WITH(gatherer_holds_table); break END
		}
		atomic { WHEN(!HAS(Held, spread) && WITH(replace_only_if_spread)) t = nil; break END }
		atomic { round(); WHEN(table == t && WITH(replace_copied_table)) newTable() END }
	od;
	WHEN(t != nil)
		yes = HAS(Held, spread);
		WHEN(yes)
			do
			:: atomic { slot < SLOTS ->
					sum = sum + count / oneInSlot;
					WHEN(WITH(seal_slots)) count = count | sealed END;
					slot++
				}
			:: atomic { else -> slot = 0; break }
			od;
			atomic {
				yes = HAS(Held, spread) || !WITH(gather_only_once);
				WHEN(yes) Held = (Held & ~spread) + sum * oneReader END;
				sum = 0
			}
			WHEN(yes && WITH(drop_table)) letGo() END
		END;
		WHEN(WITH(gatherer_holds_table)) letGo() END
	END;
	t = nil
}

/* A reader may have collided, and may have drawn the lot, whenever it gets in by the word. */
inline spreadOut() {
	atomic {
		WHEN((table == nil || !WITH(one_table)) && made < TABLES) newTable(); t = made END
	}
	WHEN(t != nil)
		atomic {
			yes = (Held >= oneReader || !WITH(spread_needs_reader)) && (!HAS(Held, awaited) || !WITH(spread_minds_writer));
			WHEN(yes) Held = Held | spread END
		}
		WHEN(yes) multiplier[t] = true OTHERWISE WHEN(WITH(drop_unused_table)) letGo() END fi
	END
}

/* The multiplier never returns to 0, so tryEnter is one step. Any reader may have been woken. */
inline read() {
	t = openTable;
	atomic {
		own();
		yes = t != nil && (multiplier[t] || !WITH(closed_until_spread)) && (!HAS(count, sealed) || !WITH(enter_minds_seal));
		WHEN(yes) count = count + oneInSlot; countIn() END;
		t = nil; slot = 0
	}
	WHEN(!yes)
		atomic { !HAS(Held, Locked) -> Held = (vacant(Held) -> oneReader : Held + oneReader); countIn() }
		MAYBE spreadOut() fi
	END;
	atomic { t = nil; yes = false }
}

inline leave() {
	yes = (count >= oneInSlot || !WITH(no_count_below_zero)) && (!HAS(count, sealed) || !WITH(leave_minds_seal));
	WHEN(yes) count = count - oneInSlot; countOut() END
}

inline RUnlock() {
	t = openTable;
	atomic { WHEN(t != nil) own(); leave() END; t = nil; slot = 0 }
	do
	:: atomic { yes -> yes = false; rounds = 0; break }
	:: atomic { !yes ->
			round();
			if
			:: Held >= oneReader ->
				Held = Held - oneReader; countOut(); yes = true;
				WHEN(Held < oneReader) Held = Held & ~awaited END
			:: Held < oneReader && (!HAS(Held, spread) || rounds > 1 && !WITH(gather_before_panic)) ->
				PROMISE(misuse, inside == 0); panics++; yes = true
			:: else
			fi
		}
		WHEN(!yes) /* inTable */
			t = openTable;
			do
			:: atomic { t != nil && slot < SLOTS && !yes -> leave(); slot++ }
			:: atomic { else -> t = nil; slot = 0; break }
			od;
			WHEN(!yes && WITH(gather_before_panic)) gather() END
		END
	od
}

inline take() {
	yes = vacant(Held);
	WHEN(yes) PROMISE(exclusion, inside == 0 && !writing); Held = Locked; writing = true END
}

inline Lock() {
	do
	:: atomic { take(); WHEN(yes) break END }
		atomic {
			round();
			yes = HAS(Held, spread);
			WHEN(!yes && Held >= oneReader) Held = Held | closed | awaited END
		}
		if
		:: yes -> WHEN(WITH(writer_gathers)) gather() END
		:: atomic { !yes && (vacant(Held) || !HAS(Held, Locked | closed)) -> rounds = 0 }
		fi
	od
}

active [READERS] proctype reader() {
	LOCALS;
	bool again = AMONG(AGAIN);
	do
	:: read();
		RUnlock();
		atomic { WHEN(again) again = false OTHERWISE finished++; break fi }
	od
}

#if SURPLUS
active [SURPLUS] proctype stranger() {
	LOCALS;
	RUnlock();
	finished++
}
#endif

#if WRITERS
active [WRITERS] proctype writer() {
	LOCALS;
	bool alone;
	if
	:: Lock()
	:: alone = finished == READERS + SURPLUS + WRITERS - 1; /* TryLock */
		WHEN(WITH(try_gathers)) gather() END;
		atomic { take(); PROMISE(reacquire, yes || !alone) }
	fi;
	atomic { WHEN(yes) Held = Free; writing = false END; yes = false; rounds = 0; finished++ }
}
#endif

/* Once all is still, the lock is free. It keeps a table only while it is spread. */
active proctype atRest() {
	atomic {
		timeout;
		PROMISE(wake, finished == READERS + WRITERS + SURPLUS);
		PROMISE(misuse, panics == SURPLUS);
		PROMISE(zeros, Held == (table == nil -> Free : spread))
	}
}
