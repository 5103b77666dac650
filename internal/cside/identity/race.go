//go:build race

package identity

import _ "unsafe" // for go:linkname

// visitC makes a cgo call that does nothing. Package cbridge defines it.
//
//go:linkname visitC
var visitC func()

// OrderWithC shows the race detector that the section is changing hands. The
// detector sees neither what C does nor atomics on C's memory, but it orders all
// crossings between Go and C. Go code that runs under a level taken in C has just
// crossed, and will again before that level is left; so Go's own holders cross too.
func OrderWithC() { visitC() }
