#include "textflag.h"

TEXT pidinfo<>(SB),NOSPLIT,$0-0
	JMP	libproc_pidinfo(SB)
GLOBL	·pidinfoAddr(SB), RODATA, $8
DATA	·pidinfoAddr(SB)/8, $pidinfo<>(SB)

TEXT self<>(SB),NOSPLIT,$0-0
	JMP	libproc_self(SB)
GLOBL	·selfAddr(SB), RODATA, $8
DATA	·selfAddr(SB)/8, $self<>(SB)

TEXT setname<>(SB),NOSPLIT,$0-0
	JMP	libproc_setname(SB)
GLOBL	·setnameAddr(SB), RODATA, $8
DATA	·setnameAddr(SB)/8, $setname<>(SB)

TEXT setschedparam<>(SB),NOSPLIT,$0-0
	JMP	libproc_setschedparam(SB)
GLOBL	·setschedparamAddr(SB), RODATA, $8
DATA	·setschedparamAddr(SB)/8, $setschedparam<>(SB)

TEXT threadid<>(SB),NOSPLIT,$0-0
	JMP	libproc_threadid(SB)
GLOBL	·threadidAddr(SB), RODATA, $8
DATA	·threadidAddr(SB)/8, $threadid<>(SB)
