//go:build !amd64 || race

package lockstate

// SetOwner records the holder. Only the holder of s.Lock may call it.
func (s *Section) SetOwner(id int64) { s.owner.Store(id) }

// SetExtra records the levels beyond the first. Only the holder of s.Lock may call it.
func (s *Section) SetExtra(n uint32) { s.extra.Store(n) }

// SetGoroutine records the holder's goroutine. Only the holder may call it.
func (g *Global) SetGoroutine(id int64) { g.Goroutine.Store(id) }
