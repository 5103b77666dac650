#include "textflag.h"

// The thread environment block points to a list of each module's storage.
TEXT ·Base(SB), NOSPLIT, $0-16
	MOVL module+0(FP), CX
	MOVQ 0x58(GS), AX
	MOVQ (AX)(CX*8), AX
	MOVQ AX, ret+8(FP)
	RET
