//go:build native

#include <absl/synchronization/mutex.h>
#include <nsync_mu.h>
#include <pthread.h>

#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

#include "../../../critical/cabi/threadcritical.h"
#include "crowd.h"

namespace {

using Clock = std::chrono::steady_clock;

// The same steps as measure.Work.
inline void work(int steps) {
  uint64_t x = steps;
  for (int i = 0; i < steps; i++) {
    x = x * x + 1;
    asm volatile("" : "+r"(x));
  }
}

template <class Lock, class Unlock>
void run(crowd *c, Lock lock, Unlock unlock) {
  alignas(128) std::atomic<bool> stop{false};
  alignas(128) std::atomic<int64_t> ops{0}, timed{0};
  auto end = Clock::now() + std::chrono::nanoseconds(c->duration);
  std::vector<std::thread> threads;
  for (int id = 0; id < c->threads; id++) {
    threads.emplace_back([&, job = *c] {
      int64_t n = 0;
      while (!stop.load(std::memory_order_relaxed)) {
        for (int untimed = 1; untimed < job.time_every; untimed++) {
          lock(), work(job.inside), unlock(), work(job.outside);
        }
        auto asked = Clock::now();
        lock();
        auto got = Clock::now();
        work(job.inside), unlock(), work(job.outside);
        n += job.time_every;
        if (int64_t i = timed++; i < job.max_waits) job.waits[i] = std::chrono::nanoseconds(got - asked).count();
        if (got > end) stop = true;
      }
      ops += n;
    });
  }
  for (auto &thread : threads) thread.join();
  c->ops = ops;
  c->timed = timed;
}

alignas(128) pthread_mutex_t plain = PTHREAD_MUTEX_INITIALIZER;
alignas(128) pthread_mutex_t recursive = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
alignas(128) nsync::nsync_mu nsync_lock = NSYNC_MU_INIT;
alignas(128) absl::Mutex abseil_lock(absl::kConstInit);

}  // namespace

void run_crowd(lock_kind kind, crowd *c) {
  switch (kind) {
    case SECTION:
      return run(c, [] { threadcritical_enter(); }, [] { threadcritical_leave(); });
    case GLIBC:
      return run(c, [] { pthread_mutex_lock(&plain); }, [] { pthread_mutex_unlock(&plain); });
    case GLIBC_RECURSIVE:
      return run(c, [] { lock_recursive(); }, [] { unlock_recursive(); });
    case NSYNC:
      return run(c, [] { nsync::nsync_mu_lock(&nsync_lock); }, [] { nsync::nsync_mu_unlock(&nsync_lock); });
    case ABSEIL:
      // Debian's build would otherwise run its lock-order checker.
      absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
      return run(c, [] { abseil_lock.Lock(); }, [] { abseil_lock.Unlock(); });
  }
}

void lock_recursive(void) { pthread_mutex_lock(&recursive); }
void unlock_recursive(void) { pthread_mutex_unlock(&recursive); }
