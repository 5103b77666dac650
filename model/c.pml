/* threadcritical.c. It can wake only those that sleep in the OS. */

inline c_wake_next() {
	pause();
	WHEN(Held != Locked)
		pause(); bits = Wanted & WakeSleeper;
		Wanted = Wanted & WakeParked
	END;
	WHEN(bits != 0)
		bits = 0;
		mayReserve();
		wakeSleeper();
		WHEN(reserved && !yes) move(Reserved, Free) END
	END;
	reserved = false
}

inline c_leave() {
	letGo(WakeSleeper);
	WHEN(yes) c_wake_next() END
}

inline c_spin() {
	loadHeld();
	WHEN(held == Free || held == Reserved && sleptInOS && WITH(c_turn_lapses)) step(); take() END;
	held = 0
}

inline c_enter() {
	do
	:: c_spin();
		if
		:: took || AMONG(TIMED) -> break
		:: !took ->
			announce(WakeSleeper);
			sleepUnlessFree()
		fi
	od;
	WHEN(sleptInOS && WITH(c_pass_on))
		step();
		WHEN(Sleepers != 0) ask(WakeSleeper) END
	END;
	WHEN(!took) TryLock() END
}
