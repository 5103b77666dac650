//go:build windows || (linux && pthread)

#include "textflag.h"

DATA ·storeStackPointer(SB)/4, $store<>(SB)
GLOBL ·storeStackPointer(SB), RODATA, $4

TEXT store<>(SB), NOSPLIT|NOFRAME, $0
	MOVL 4(SP), AX
	MOVL SP, (AX)
	RET

TEXT ·callOnStack(SB), NOSPLIT, $0-28
	MOVL stack+0(FP), CX
	ANDL $~15, CX
	SUBL $16, CX
	MOVL a+8(FP), AX
	MOVL AX, 0(CX)
	MOVL b+12(FP), AX
	MOVL AX, 4(CX)
	MOVL c+16(FP), AX
	MOVL AX, 8(CX)
	MOVL d+20(FP), AX
	MOVL AX, 12(CX)
	MOVL function+4(FP), AX
	MOVL SP, BX // C preserves BX, so it does not matter who pops the arguments.
	MOVL CX, SP
	CALL AX
	MOVL BX, SP
	MOVL AX, ret+24(FP)
	RET
