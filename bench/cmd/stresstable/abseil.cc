//go:build native

#include <absl/synchronization/mutex.h>

extern "C" {

void *abseil_new(void) {
  // A debug build of the library would otherwise run its lock-order checker, with a lock of its own.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  return new absl::Mutex;
}

void abseil_lock(void *mu) { static_cast<absl::Mutex *>(mu)->Lock(); }
int abseil_try_lock(void *mu) { return static_cast<absl::Mutex *>(mu)->TryLock(); }
void abseil_unlock(void *mu) { static_cast<absl::Mutex *>(mu)->Unlock(); }
}
