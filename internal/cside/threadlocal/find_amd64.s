//go:build (linux && !android) || windows

#include "go_asm.h"
#include "textflag.h"

// BASE puts in AX the address that the offsets of module CX are measured from.
#ifdef GOOS_windows
// The thread environment block points to a list of each module's storage.
#define BASE MOVQ 0x58(GS), AX; MOVQ (AX)(CX*8), AX
#else
// The first word of the thread control block is its own address.
#define BASE MOVQ 0(FS), AX
#endif

// FIND puts the instance of variable BX in AX and its first field in DX, or jumps to none.
#define FIND \
	MOVQ  Variable_offset(BX), DX; \
	TESTQ DX, DX;                  \
	JZ    none;                    \
	MOVL  Variable_module(BX), CX; \
	BASE;                          \
	ADDQ  DX, AX;                  \
	MOVQ  (AX), DX;                \
	TESTQ DX, DX;                  \
	JZ    none

TEXT ·base(SB), NOSPLIT, $0-16
	MOVL module+0(FP), CX
	BASE
	MOVQ AX, ret+8(FP)
	RET

TEXT ·Find(SB), NOSPLIT, $0-16
	MOVQ v+0(FP), BX
	FIND
	MOVQ AX, ret+8(FP)
	RET
none:
	MOVQ $0, ret+8(FP)
	RET

TEXT ·FindEqual(SB), NOSPLIT, $0-24
	MOVQ v+0(FP), BX
	FIND
	MOVQ word+8(FP), BX
	CMPQ DX, (BX)
	JNE  none
	MOVQ AX, ret+16(FP)
	RET
none:
	MOVQ $0, ret+16(FP)
	RET
