//go:build !(darwin || openbsd || windows || (linux && pthread && (386 || amd64 || arm64)))

package blocking

// Supported reports whether [Call] works in this build.
const Supported = false

// Call panics: see [Supported].
func Call(_, _, _, _, _ uintptr) uintptr { panic("blocking: Call is not supported in this build") }
