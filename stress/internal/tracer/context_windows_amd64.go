package tracer

import (
	"encoding/binary"
	"fmt"
	"unsafe"
)

// The layout of CONTEXT on amd64.
const (
	contextSize      = 1232
	contextAlignment = 16
	contextFlags     = 0x30
	contextRip       = 0xf8
	contextControl   = 0x100001
)

func (t Thread) pc() (uintptr, error) {
	var buffer [contextSize + contextAlignment]byte
	context := buffer[-uintptr(unsafe.Pointer(&buffer))%contextAlignment:]
	binary.LittleEndian.PutUint32(context[contextFlags:], contextControl)
	if ok, _, err := getThreadContext.Call(uintptr(t.handle), uintptr(unsafe.Pointer(&context[0]))); ok == 0 {
		return 0, fmt.Errorf("GetThreadContext: %w", err)
	}
	return uintptr(binary.LittleEndian.Uint64(context[contextRip:])), nil
}
