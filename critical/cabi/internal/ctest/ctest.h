#include "../../threadcritical.h"

/* What a native thread does. Only the CALL jobs ever enter Go. */
enum job { COUNT, ENTER_AND_EXIT, TRY, TRY_FOR, HOLD, HOG, CALL, CALL_HOLDING };

struct native {
	enum job job;
	int64_t argument;
	int64_t result;
	int stop;
	int frozen;
	uintptr_t thread;
};

struct native *native_start(enum job job, int64_t argument);
void native_stop(struct native *n);
int64_t native_result(struct native *n);
int64_t native_join(struct native *n);
void native_freeze(struct native *n);
void native_thaw(struct native *n);

extern int64_t guarded_count;

void call_back(uintptr_t handle, bool holding);
bool error_survives_wait(int64_t nanoseconds);
