//go:build windows || (linux && pthread)

#include "textflag.h"

DATA ·storeStackPointer(SB)/8, $store<>(SB)
GLOBL ·storeStackPointer(SB), RODATA, $8

TEXT store<>(SB), NOSPLIT|NOFRAME, $0
	MOVD RSP, R1
	MOVD R1, (R0)
	RET

TEXT ·callOnStack(SB), NOSPLIT, $0-56
	MOVD stack+0(FP), R9 // RSP is always aligned to 16 bytes, and so is this.
	MOVD function+8(FP), R10
	MOVD a+16(FP), R0
	MOVD b+24(FP), R1
	MOVD c+32(FP), R2
	MOVD d+40(FP), R3
	MOVD RSP, R19        // C preserves R19.
	MOVD R9, RSP
	CALL (R10)
	MOVD R19, RSP
	MOVD R0, ret+48(FP)
	RET
