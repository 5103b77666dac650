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
	contextEFlags    = 0x44
	contextRax       = 0x78
	contextRbx       = 0x90
	contextR14       = 0xe8
	contextRip       = 0xf8

	contextControlAndInteger = 0x100003
)

var setThreadContext = kernel32.NewProc("SetThreadContext")

// A threadContext holds the registers of a thread.
type threadContext []byte

func (c threadContext) get(offset int) uint64 { return binary.LittleEndian.Uint64(c[offset:]) }
func (c threadContext) set(offset int, value uint64) {
	binary.LittleEndian.PutUint64(c[offset:], value)
}

// context reads the registers of a suspended thread into buffer.
func (t Thread) context(buffer *[contextSize + contextAlignment]byte) (threadContext, error) {
	context := buffer[-uintptr(unsafe.Pointer(buffer))%contextAlignment:]
	binary.LittleEndian.PutUint32(context[contextFlags:], contextControlAndInteger)
	if ok, _, err := getThreadContext.Call(uintptr(t.handle), uintptr(unsafe.Pointer(&context[0]))); ok == 0 {
		return nil, fmt.Errorf("GetThreadContext: %w", err)
	}
	return context, nil
}

// editContext has edit read and change the registers of a suspended thread.
func (t Thread) editContext(edit func(threadContext)) error {
	context, err := t.context(new([contextSize + contextAlignment]byte))
	if err != nil {
		return err
	}
	edit(context)
	if ok, _, err := setThreadContext.Call(uintptr(t.handle), uintptr(unsafe.Pointer(&context[0]))); ok == 0 {
		return fmt.Errorf("SetThreadContext: %w", err)
	}
	return nil
}

func (t Thread) pc() (uintptr, error) {
	context, err := t.context(new([contextSize + contextAlignment]byte))
	if err != nil {
		return 0, err
	}
	return uintptr(context.get(contextRip)), nil
}
