/* Copyright (c) 2027 The threadcritical authors. SPDX-License-Identifier: MIT */

/*
 * The global section of github.com/threadcritical/threadcritical, for C and C++.
 *
 * It is one process-wide, reentrant lock that belongs to a thread, and the very
 * lock that Go takes with critical.Enter. It needs no set-up, so it works from the
 * first constructor and on any thread. No call enters Go, allocates, changes errno
 * or is a cancellation point. None may be made from a signal handler.
 *
 * A Go program gets the definitions by importing package critical/cabi. Any other
 * program or library compiles threadcritical.c. All of them in one process share the lock.
 */
#ifndef THREADCRITICAL_H
#define THREADCRITICAL_H

#include <stdbool.h>
#include <stdint.h>

#ifndef THREADCRITICAL_API
#define THREADCRITICAL_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Takes a level, waiting for as long as another thread holds the section.
 * Taking more than 2,147,483,647 levels aborts. */
THREADCRITICAL_API void threadcritical_enter(void);

/* Gives up a level. It aborts if the calling thread does not hold the section. */
THREADCRITICAL_API void threadcritical_leave(void);

/* Takes a level unless another thread holds the section, and returns whether it did. */
THREADCRITICAL_API bool threadcritical_try_enter(void);

/* Waits up to the given time, by the monotonic clock, and returns whether it took a
 * level. If the time is zero or less, it tries once. */
THREADCRITICAL_API bool threadcritical_try_enter_for(int64_t nanoseconds);

/* Returns how many levels the calling thread holds, whether C or Go took them. */
THREADCRITICAL_API int threadcritical_depth(void);

#ifdef __cplusplus
}

namespace threadcritical {

/* Holds a level of the section for as long as it lives. */
class Guard {
public:
	Guard() noexcept { threadcritical_enter(); }
	~Guard() { threadcritical_leave(); }
	Guard(const Guard &) = delete;
	Guard &operator=(const Guard &) = delete;
};

}
#endif

#endif
