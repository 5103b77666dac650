package tracer

import (
	"slices"

	"golang.org/x/arch/arm64/arm64asm"
)

// trapInstruction is BRK #0. The processor reports its own address.
const (
	trapInstruction = "\x00\x00\x20\xd4"
	trapOvershoot   = 0
)

const instructionSize = 4

// decode describes the instruction that code starts with, which lies at pc.
func decode(pc uintptr, code []byte) instruction {
	inst, err := arm64asm.Decode(code)
	if err != nil {
		// The decoder knows ARMv8.0. What compilers use of later versions is the LSE atomics.
		return instruction{size: instructionSize, atomic: true}
	}
	decoded := instruction{size: instructionSize, private: !slices.ContainsFunc(inst.Args[:], isSharedMemory)}
	var target uintptr
	for _, arg := range inst.Args {
		if distance, ok := arg.(arm64asm.PCRel); ok {
			target = pc + uintptr(distance)
		}
	}
	switch inst.Op {
	case arm64asm.SVC:
		decoded.systemCall, decoded.private = true, false
	case arm64asm.BL, arm64asm.BLR:
		decoded.call, decoded.callee = true, target
	case arm64asm.LDR, arm64asm.LDRSW:
		decoded.constant = target
	case arm64asm.LDAR, arm64asm.LDARB, arm64asm.LDARH, arm64asm.STLR, arm64asm.STLRB, arm64asm.STLRH,
		arm64asm.LDAXR, arm64asm.LDAXRB, arm64asm.LDAXRH:
		decoded.atomic = true
	}
	return decoded
}

func isSharedMemory(arg arm64asm.Arg) bool {
	switch memory := arg.(type) {
	case arm64asm.MemImmediate:
		return memory.Base != arm64asm.RegSP(arm64asm.SP)
	case arm64asm.MemExtend:
		return true
	}
	return false
}
