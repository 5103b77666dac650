//go:build solaris || aix

#include "textflag.h"

#ifdef GOOS_aix
#define BLOCKING syscall·syscall6
#define BRIEF syscall·rawSyscall6
#else
#define BLOCKING syscall·sysvicall6
#define BRIEF syscall·rawSysvicall6
#endif

TEXT ·callBlocking(SB), NOSPLIT, $0-88
	JMP BLOCKING(SB)

TEXT ·callBrief(SB), NOSPLIT, $0-88
	JMP BRIEF(SB)
