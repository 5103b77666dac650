//go:build !android

#include "textflag.h"

// The first word of the thread control block is its own address.
TEXT ·Base(SB), NOSPLIT, $0-16
	MOVQ 0(FS), AX
	MOVQ AX, ret+8(FP)
	RET
