#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { SECTION, GLIBC, GLIBC_RECURSIVE, NSYNC, ABSEIL } lock_kind;

/* Native threads that take one lock over and over. Times are in nanoseconds. */
typedef struct {
  int threads, inside, outside, time_every;
  int64_t duration;
  int64_t *waits, max_waits;
  int64_t ops, timed; /* The results. */
} crowd;

void run_crowd(lock_kind kind, crowd *c);
void lock_recursive(void);
void unlock_recursive(void);

#ifdef __cplusplus
}
#endif
