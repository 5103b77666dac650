//go:build amd64 || 386

package tracer

import (
	"math/bits"
	"slices"

	"golang.org/x/arch/x86/x86asm"
)

// trapInstruction is INT3. The processor reports the address after it.
const (
	trapInstruction = "\xcc"
	trapOvershoot   = 1
)

// decode describes the instruction that code starts with, which lies at pc.
func decode(pc uintptr, code []byte) instruction {
	inst, err := x86asm.Decode(code, bits.UintSize)
	if err != nil || inst.Op == 0 { // Op is 0 for a prefix whose instruction is unknown.
		return instruction{}
	}
	next := pc + uintptr(inst.Len)
	distance, direct := inst.Args[0].(x86asm.Rel)
	decoded := instruction{size: uintptr(inst.Len), private: !usesSharedMemory(inst)}
	switch inst.Op {
	case x86asm.SYSCALL, x86asm.SYSENTER, x86asm.INT:
		decoded.systemCall, decoded.private = true, false
	case x86asm.CALL:
		if decoded.call = true; direct {
			decoded.callee = next + uintptr(distance)
		}
	case x86asm.JMP:
	case x86asm.XCHG:
		decoded.atomic = !decoded.private
	default:
		decoded.atomic = slices.Contains(inst.Prefix[:], x86asm.PrefixLOCK)
		if direct {
			decoded.branches = []uintptr{next, next + uintptr(distance)}
		}
	}
	return decoded
}

func usesSharedMemory(inst x86asm.Inst) bool {
	switch {
	case inst.Op == x86asm.LEA, inst.Op == x86asm.NOP:
		return false
	case inst.Op == x86asm.CMP && isStackPointer(inst.Args[0]): // A Go function checks its stack limit.
		return false
	}
	return slices.ContainsFunc(inst.Args[:], func(arg x86asm.Arg) bool {
		memory, ok := arg.(x86asm.Mem)
		onStack := isStackPointer(memory.Base) && memory.Index == 0
		threadLocal := memory.Segment == x86asm.FS || memory.Segment == x86asm.GS
		return ok && !onStack && !threadLocal
	})
}

func isStackPointer(arg x86asm.Arg) bool { return arg == x86asm.RSP || arg == x86asm.ESP }
