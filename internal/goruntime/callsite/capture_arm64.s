#include "textflag.h"

// See capture_amd64.s. Here a function keeps its caller's frame pointer just below its own frame.
TEXT ·Capture(SB), NOSPLIT|NOFRAME, $0-8
	MOVD s+0(FP), R0
	ADD  $(12*8), R0, R1
	MOVD 8(g), R2
	SUB  $16, R2 // The highest place for a frame pointer.
	MOVD RSP, R3
	SUB  $16, R3 // The next must be above this.
	MOVD R29, R4

walk:
	CMP    R3, R4
	BLS    pad
	CMP    R2, R4
	BHI    pad
	MOVD   R4, R3
	LDP    (R3), (R4, R5)
	MOVD.P R5, 8(R0)
	CMP    R1, R0
	BNE    walk
	RET

pad:
	MOVD.P ZR, 8(R0)
	CMP    R1, R0
	BNE    pad
	RET
