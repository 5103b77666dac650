/* threadcritical.c. It can wake only those that sleep in the OS. */

inline c_move(from, to) {
	pause();
	WHEN(Held == from) Held = to; yes = true END
}

inline c_wake_next() {
	pause();
	WHEN(Held != Locked) pause(); bits = Wanted; Wanted = Wanted & WakeParked END;
	WHEN(HAS(bits, WakeSleeper))
		WHEN(HAS(bits, Claim)) bits = 0; c_move(Free, Reserved); reserved = yes END;
		bits = 0;
		wakeSleeper();
		WHEN(reserved && !yes) c_move(Reserved, Free) END
	END;
	bits = 0; reserved = false
}

inline c_leave() {
	letGo(WakeSleeper);
	WHEN(yes) c_wake_next() END
}

/* Here entitled is the code's slept. */
inline c_contend() {
	do
	:: asks = entitled;
		take(entitled && WITH(c_turn_lapses));
		if
		:: took || AMONG(TIMED) -> break
		:: !took -> asks = false; sleepOnce(true, WITH(c_outwait)); entitled = true
		fi
	od;
	WHEN(asks && WITH(c_pass_on))
		step();
		WHEN(Sleepers != 0) ask(WakeSleeper, took); missed = false END
	END;
	WHEN(!took) lastTry() END
}
