//go:build amd64 || 386

package tracer

// decode recognises what it can in the first bytes of the instruction at pc.
func decode(pc uintptr, code uint64) instruction {
	first, pair := byte(code), uint16(code)
	switch {
	case pair == 0x050f, pair == 0x340f, pair == 0x80cd: // SYSCALL, SYSENTER, INT 0x80
		return instruction{systemCall: true}
	case first&0xf0 == 0x70:
		return instruction{private: true, branches: []uintptr{pc + 2, pc + 2 + uintptr(int8(code>>8))}}
	case pair&0xf0ff == 0x800f:
		return instruction{private: true, branches: []uintptr{pc + 6, pc + 6 + uintptr(int32(code>>16))}}
	}
	return instruction{private: isPrivate(code)}
}

// isPrivate knows the common instructions that touch only registers and the stack.
// It answers false for any other, which costs a caller time and nothing else.
func isPrivate(code uint64) bool {
	const operandSize, rexB = 0x66, 1
	for byte(code) == operandSize {
		code >>= 8
	}
	var rex byte
	if wordSize == 8 && code&0xf0 == 0x40 {
		rex, code = byte(code), code>>8
	}
	op := byte(code)
	switch {
	case op&0xf0 == 0x50, op&0xf0 == 0xb0, op&0xf8 == 0x90, op == 0x8d: // PUSH, POP, MOV constant, NOP, LEA
		return true
	case op == 0xc3, op == 0xe8, op == 0xe9, op == 0xeb: // RET, CALL, JMP
		return true
	case op < 0x40 && op&6 == 4, op == 0xa8, op == 0xa9: // arithmetic on AX and a constant
		return true
	case op == 0x0f:
		code >>= 8
		op = byte(code)
		if op == 0x1f { // NOP
			return true
		}
		// CMOV, SET, MOVUPS, MOVZX and MOVSX
		if op&0xf0 != 0x40 && op&0xf0 != 0x90 && op&0xfe != 0x10 && op&0xf6 != 0xb6 {
			return false
		}
	case op < 0x40 && op&4 == 0, op&0xf0 == 0x80 && op < 0x8c, op == 0x63, op&0xf8 == 0xc0 && op&6 != 2 && op&6 != 4, op&0xfe == 0xf6, op == 0xff:
		// Arithmetic, TEST, MOV, shifts and indirect calls: it depends on the operand.
	default:
		return false
	}
	const stackCheck = 0x10663b // CMPQ SP, 16(R14)
	operand, index := byte(code>>8), byte(code>>16)
	inRegister, onStack := operand>>6 == 3, operand&7 == 4 && index == 0x24 && rex&3 == 0
	return inRegister || onStack || code&0xffffff == stackCheck && rex&rexB != 0
}
