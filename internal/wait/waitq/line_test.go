package waitq

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

// stallingGate stops a waiter that has its place in the line, before it is counted.
type stallingGate struct {
	*gate
	stalled, resume chan struct{}
}

func (s stallingGate) Unlock() {
	close(s.stalled)
	<-s.resume
	s.gate.Unlock()
}

// If it could, the wake promised to it would go to the stalled one, and every later wake to nobody.
func TestNobodyJoinsALineBehindAWaiterThatIsNotCounted(t *testing.T) {
	var l Line
	s := stallingGate{new(gate), make(chan struct{}), make(chan struct{})}
	s.cond.L = s
	l.gate.Store(s.gate)
	first := testenv.Go(func() { l.Wait(nil) })
	testenv.Receive(t, "the first waiter", s.stalled)

	require.False(t, l.Wait(nil))
	require.False(t, l.Promise(1).Give())

	close(s.resume)
	testenv.Eventually(t, "the first to be counted", func() bool { return l.Promise(1).Give() })
	testenv.Receive(t, "the first waiter", first)
}
