//go:build !android

#include "textflag.h"

TEXT ·Base(SB), NOSPLIT, $0-16
	MRS  TPIDR_EL0, R0
	MOVD R0, ret+8(FP)
	RET
