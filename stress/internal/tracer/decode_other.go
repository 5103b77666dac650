//go:build !amd64 && !386 && !arm64

package tracer

const trapInstruction = ""

func decode(uintptr, []byte) instruction { return instruction{} }
