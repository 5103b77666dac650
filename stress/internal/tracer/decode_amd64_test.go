package tracer

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func decodeBytes(code string) instruction { return decode(0x1000, []byte(code)) }

func TestInstructionThatMayTouchSharedMemoryIsNeverPrivate(t *testing.T) {
	for name, code := range map[string]string{
		"MOVL (AX), CX":          "\x8b\x08",
		"MOVL $0, (AX)":          "\xc7\x00\x00\x00\x00\x00",
		"MOVL (R12), CX":         "\x41\x8b\x0c\x24",
		"MOVL (SP)(R12*1), CX":   "\x42\x8b\x0c\x24",
		"MOVL global(SB), CX":    "\x8b\x0d\x00\x00\x00\x00",
		"XCHGL CX, (AX)":         "\x87\x08",
		"LOCK CMPXCHGL CX, (DX)": "\xf0\x0f\xb1\x0a",
		"CMPQ AX, 16(R14)":       "\x49\x3b\x46\x10",
		"REP MOVSQ":              "\xf3\x48\xa5",
		"half an instruction":    "\x48",
		"MOVBLZX (AX), CX":       "\x0f\xb6\x08",
		"SYSCALL":                "\x0f\x05",
	} {
		assert.False(t, decodeBytes(code).private, name)
	}
	for name, code := range map[string]string{
		"MOVQ AX, 8(SP)":   "\x48\x89\x44\x24\x08",
		"XORL AX, AX":      "\x31\xc0",
		"SETEQ CL":         "\x0f\x94\xc1",
		"CMPQ SP, 16(R14)": "\x49\x3b\x66\x10",
	} {
		assert.True(t, decodeBytes(code).private, name)
	}
}

func TestConditionalJumpHasBothItsTargets(t *testing.T) {
	assert.Equal(t, []uintptr{0x1002, 0x0ff2}, decodeBytes("\x75\xf0").branches)
	assert.Equal(t, []uintptr{0x1006, 0x1106}, decodeBytes("\x0f\x84\x00\x01\x00\x00").branches)
}
