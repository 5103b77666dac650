//go:build !(linux && (amd64 || 386 || arm64))

package tracer

// Probe checks that thread tid can be walked. Nothing here is stepped, so it has no call made.
func (p *Process) Probe(tid int, _ func(), _ func() bool) error {
	walker, err := p.Walk(tid, WalkOptions{})
	if err != nil {
		return err
	}
	return walker.Release()
}
