#include "textflag.h"

// A frame pointer leads to the caller's frame pointer, and then to the return address.
// The walk stops where the chain leaves the goroutine's stack, as it does below a callback
// from C. The stack's bounds are the first two words of g, which cgo also relies on.
TEXT ·Capture(SB), NOSPLIT|NOFRAME, $0-8
	MOVQ s+0(FP), DI
	LEAQ (12*8)(DI), SI
	MOVQ TLS, CX
	MOVQ 0(CX)(TLS*1), CX
	MOVQ 8(CX), CX
	SUBQ $16, CX // The highest place for a frame pointer.
	MOVQ SP, DX  // The next must be above this.
	MOVQ BP, AX

walk:
	CMPQ AX, DX
	JLS  pad
	CMPQ AX, CX
	JHI  pad
	MOVQ 8(AX), BX
	MOVQ BX, (DI)
	MOVQ AX, DX
	MOVQ (AX), AX
	ADDQ $8, DI
	CMPQ DI, SI
	JNE  walk
	RET

pad:
	MOVQ $0, (DI)
	ADDQ $8, DI
	CMPQ DI, SI
	JNE  pad
	RET
