/* The lock to be tortured: it stands for the C of your own project. */
#include <stdbool.h>

/* All zeros is unlocked. */
struct spinlock {
	bool held;
};

void spinlock_lock(struct spinlock *lock);
bool spinlock_try_lock(struct spinlock *lock);
void spinlock_unlock(struct spinlock *lock);
