//go:build windows || (linux && pthread)

#include "textflag.h"

DATA ·storeStackPointer(SB)/8, $store<>(SB)
GLOBL ·storeStackPointer(SB), RODATA, $8

#ifdef GOOS_windows
#define ARG1 CX
#define ARG2 DX
#define ARG3 R8
#define ARG4 R9
#else
#define ARG1 DI
#define ARG2 SI
#define ARG3 DX
#define ARG4 CX
#endif

TEXT store<>(SB), NOSPLIT|NOFRAME, $0
	MOVQ SP, (ARG1)
	RET

TEXT ·callOnStack(SB), NOSPLIT, $0-56
	MOVQ stack+0(FP), R10
	MOVQ function+8(FP), AX
	MOVQ a+16(FP), ARG1
	MOVQ b+24(FP), ARG2
	MOVQ c+32(FP), ARG3
	MOVQ d+40(FP), ARG4
	ANDQ $~15, R10
	SUBQ $32, R10 // Windows lets the callee spill its arguments here.
	MOVQ SP, BX   // C preserves BX.
	MOVQ R10, SP
	CALL AX
	MOVQ BX, SP
	MOVQ AX, ret+48(FP)
	RET
