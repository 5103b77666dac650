//go:build !race

package lockstate

import "unsafe"

// On amd64 an aligned store is atomic and keeps its order among stores, whereas
// sync/atomic's is an XCHG that costs as much as taking the lock.

// SetOwner records the holder. Only the holder of s.Lock may call it.
func (s *Section) SetOwner(id int64) { *(*int64)(unsafe.Pointer(&s.owner)) = id }

// SetExtra records the levels beyond the first. Only the holder of s.Lock may call it.
func (s *Section) SetExtra(n uint32) { *(*uint32)(unsafe.Pointer(&s.extra)) = n }

// SetGoroutine records the holder's goroutine. Only the holder may call it.
func (g *Global) SetGoroutine(id int64) { *(*int64)(unsafe.Pointer(&g.Goroutine)) = id }
