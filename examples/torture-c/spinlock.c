//go:build cgo

#include <sched.h>

#include "spinlock.h"

bool spinlock_try_lock(struct spinlock *lock) { return !__atomic_exchange_n(&lock->held, true, __ATOMIC_ACQUIRE); }

void spinlock_lock(struct spinlock *lock) {
	while (!spinlock_try_lock(lock))
		sched_yield();
}

void spinlock_unlock(struct spinlock *lock) { __atomic_store_n(&lock->held, false, __ATOMIC_RELEASE); }
