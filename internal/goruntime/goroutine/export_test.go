package goroutine

import (
	"testing"
	"unsafe"
)

// Forget makes the offset unknown until the test ends: as before the first use, or after a failed search.
func Forget(t *testing.T, searchFailed bool) {
	idOffset.Store(0)
	searched.Store(searchFailed)
	t.Cleanup(func() { searched.Store(false) })
}

// CommonOffset searches two made-up records for their ids.
func CommonOffset(a *[64]int64, aID int64, b *[64]int64, bID int64) uint32 {
	return commonOffset(sample{unsafe.Pointer(a), aID}, sample{unsafe.Pointer(b), bID})
}
