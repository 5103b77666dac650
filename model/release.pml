/* Unlock, RUnlock, Downgrade and release.go. Inlines are named for their Go function. */

#define readersFirst true
#define writersFirst false

inline moveIfVacant(to) {
	pause(); held = Held;
	WHEN(vacant(held)) pause(); WHEN(Held == held) Held = to; yes = true END END;
	held = 0
}

/* Leaves its result in woke. */
inline wakeOne(prefer) {
	fineStep(); moved = moved || watched && AMONG(seeing);
	do
	:: WHEN(WITH(answering_before_wake)) setAnswering(true) END;
		pause(); Wake(Front, woken);
#if READERS
		WHEN(!yes && prefer == readersFirst) fineStep(); Wake(Readers, woken) END;
#endif
		WHEN(!yes) fineStep(); Wake(Back, woken) END;
#if READERS
		WHEN(!yes && prefer == writersFirst) fineStep(); Wake(Readers, woken) END;
#endif
		WHEN(yes)
			woke = true;
			WHEN(!WITH(answering_before_wake)) pause(); setAnswering(true) END;
			WHEN(WITH(watch_when_waking)) watchIfParked() END;
			break
		END;
		WHEN(WITH(clear_after_no_wake)) pause(); setAnswering(false) END;
		HasParked();
		WHEN(yes && WITH(look_after_clearing)) pause() OTHERWISE break fi
	od
}

inline nudgeReaders() {
	pause(); bits = Users;
	do
	:: bits == 0 -> break
	:: else -> pause(); Wake(Readers, nudged); bits = (yes -> bits - 1 : 0)
	od
}

inline wakeFromWaiter() {
	HasParked();
	WHEN(yes && WITH(wake_by_helper)) step(); wakers = wakers + AMONG(seeing); RESUME(HELPER) END;
	/* The code has no such wake. It is here to show what the helper is for. */
	WHEN(yes && !WITH(wake_by_helper))
		choose(QUEUED); queued = queued & ~chosen; woken = woken | chosen;
		step(); RESUME(chosen); chosen = 0
	END
}

/* Goes on from a look at Wanted that found a request. */
inline answerRequests(prefer) {
	pause();
	WHEN(Held != Locked || IN_C)
		WHEN(!WITH(room_after_requests)) Room() END;
		pause(); bits = Wanted; Wanted = 0
	END;
	WHEN(bits != 0)
		WHEN(WITH(room_after_requests)) pause(); Room() END;
		WHEN(HAS(bits, WakeParked) && AMONG(seeing)) pause(); setAnswering(true) END;
		WHEN(HAS(bits, Claim)) bits = bits & ~Claim; moveIfVacant(Reserved); reserved = yes END;
#ifdef GLOBAL
		WHEN(HAS(bits, WakeSleeper)) bits = bits & ~WakeSleeper; wakeSleeper(); wokeSleeper = yes && reserved END;
#endif
		if
		:: AMONG(seeing) && HAS(bits, WakeParked) -> bits = 0; pause(); wakeOne(prefer)
#ifdef GLOBAL
		:: AMONG(seeing) && !HAS(bits, WakeParked) && WITH(watch_behind_sleeper) -> watchIfParked()
#endif
		:: else -> bits = 0
		fi;
		DROP(seeing);
		yes = reserved && !woke && !wokeSleeper && WITH(unreserve);
		reserved = false; woke = false; wokeSleeper = false;
		WHEN(yes) moveIfVacant(Free) END
	END;
	DROP(seeing)
}

/* Stores Free, and reports whether any of the given bits is wanted. */
inline letGo(mask) {
	pause(); DROP(holders); took = false;
	if
	:: Held = Free;
		pause(); yes = HAS(Wanted, mask)
#ifdef STORE_BUFFER
	/* The load passes the store. If it finds a request, the swap that follows drains the buffer. */
	:: !HAS(Wanted, mask) -> buffered = true;
		pause(); Held = Free; buffered = false; bufferedAllTick = false
#endif
	fi
}

/* These three report whether there are requests to answer. */
inline Unlock() { letGo(WakeParked | WakeSleeper | Claim) }

inline RUnlock() {
	WHEN(AMONG(STAYS)) goto stopped END;
	pause(); Held = Held - oneReader; DROP(holders); took = false;
	readers = readers & ~(BIT(me) & DOWNGRADE);
	WHEN(Held < oneReader && HAS(Held, awaited))
		Held = Held & ~awaited;
		pause(); yes = Wanted != 0 && WITH(last_reader_answers)
	END
}

inline Downgrade() {
	WHEN(!WITH(downgrade_in_one_step)) pause(); Held = Free END;
	pause(); Held = Held - (Held & Locked) + oneReader; ADD(readers);
	pause(); Room();
	WHEN(AMONG(seeing)) nudgeReaders() END;
	DROP(seeing);
	pause(); yes = Wanted != 0 && WITH(downgrade_answers)
}

inline leave() {
	do
	:: !took -> break
#if READERS
	:: took && AMONG(readers) -> RUnlock(); WHEN(yes) answerRequests(writersFirst) END
#endif
	:: took && !AMONG(readers) ->
#if DOWNGRADE
		WHEN(AMONG(DOWNGRADE)) Downgrade() OTHERWISE Unlock() fi;
#else
		Unlock();
#endif
		WHEN(yes) answerRequests(readersFirst) END;
		/* The code has no such wait. It is here to show that the check for one can fail. */
		WHEN(!WITH(unlock_never_waits) && Held == Reserved) unlocking = true; BLOCK; pause() END
	od
}
