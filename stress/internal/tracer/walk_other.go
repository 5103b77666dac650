//go:build !(linux && (amd64 || 386 || arm64)) && !(windows && amd64)

package tracer

type walkCache struct{} //nolint:unused // Linux embeds it on every architecture.

// Walk fails: threads cannot be frozen on this platform.
func (p *Process) Walk(int, WalkOptions) (Walker, error) {
	return nil, errNoFreezing
}
