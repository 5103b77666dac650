//go:build !android

#include "go_asm.h"
#include "textflag.h"

// FIND puts the instance of variable R1 in R0 and its first field in R2, or jumps to none.
#define FIND \
	MOVD Variable_offset(R1), R2; \
	CBZ  R2, none;                \
	MRS  TPIDR_EL0, R0;           \
	ADD  R2, R0;                  \
	MOVD (R0), R2;                \
	CBZ  R2, none

TEXT ·base(SB), NOSPLIT, $0-16
	MRS  TPIDR_EL0, R0
	MOVD R0, ret+8(FP)
	RET

TEXT ·Find(SB), NOSPLIT, $0-16
	MOVD v+0(FP), R1
	FIND
	MOVD R0, ret+8(FP)
	RET
none:
	MOVD ZR, ret+8(FP)
	RET

TEXT ·FindEqual(SB), NOSPLIT, $0-24
	MOVD v+0(FP), R1
	FIND
	MOVD word+8(FP), R1
	MOVD (R1), R1
	CMP  R1, R2
	BNE  none
	MOVD R0, ret+16(FP)
	RET
none:
	MOVD ZR, ret+16(FP)
	RET
