//go:build darwin || openbsd || windows || (linux && pthread && (386 || amd64 || arm64))

package blocking

import _ "unsafe" // for go:linkname

// Supported reports whether [Call] works in this build.
const Supported = true

// Between these two calls there is no P, so the stack must not grow and no instrumentation
// may run. A function that makes them is nosplit and norace, and has no branch, which
// coverage would count.

//go:linkname entersyscallblock runtime.entersyscallblock
func entersyscallblock()

//go:linkname exitsyscall runtime.exitsyscall
func exitsyscall()
