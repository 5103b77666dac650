/*
 * A room's life: Join, Leave and Inspect of lockstate/room.go, step for step. Three calls
 * join and leave, while the watchdog inspects any room that has been made.
 */
#include "common.pml"

mtype = {
	no_revival, join_by_swap, drop_room, drop_by_swap,
	wait_for_inspection, inspect_looks_at_users, announce_before_looking
}

#define CALLS 3
#define nil 0
#define own (me + 1) /* The room that this call makes. */

byte pointer; /* Lock.room. */
byte Users[CALLS + 1];
bool inspected[CALLS + 1];

/* The rest is not in the code. */
bool made;
byte calls; /* Those that have begun, and not returned. */

active [CALLS] proctype call() {
	byte room;
	bool yes;

	calls++;
	do /* Join */
	:: room = pointer;
		atomic {
			WHEN(room != nil && (Users[room] > 0 || !WITH(no_revival))) Users[room]++; break END
		}
		atomic {
			WHEN(pointer == room || !WITH(join_by_swap))
				room = own; Users[room] = 1; pointer = room; made = true;
				break
			END
		}
	od;

	/* Whoever releases the lock must find this call's room. */
	PROMISE(together, pointer == room);

	atomic { Users[room]--; yes = Users[room] == 0 } /* Leave */
	WHEN(yes)
		atomic { WHEN((pointer == room || !WITH(drop_by_swap)) && WITH(drop_room)) pointer = nil END }
		!inspected[room] || !WITH(wait_for_inspection)
	END;
	atomic { calls--; PROMISE(zeros, calls != 0 || pointer == nil) }
}

active proctype watchdog() {
	byte room;
	bool yes;
end:
	do
	:: atomic { made -> select(room : 1 .. CALLS) }
		WHEN(WITH(announce_before_looking)) inspected[room] = true END;
		yes = Users[room] > 0 || !WITH(inspect_looks_at_users);
		WHEN(!WITH(announce_before_looking)) inspected[room] = true END;
		WHEN(yes) PROMISE(untouched, calls != 0) END;
		atomic { inspected[room] = false; room = nil; yes = false }
	:: break
	od
}
