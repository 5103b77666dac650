package waitq

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/goruntime/goroutine"
)

func TestInBubbleRemembersAnOutsider(t *testing.T) {
	id := goroutine.ID()
	require.False(t, InBubble())
	require.Equal(t, id, shelfOf(id).outsider.Load())
	require.False(t, InBubble())
}

func TestInBubbleIsNotMisledByAnOutsiderOnTheSameShelf(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		id := goroutine.ID()
		shelfOf(id).outsider.Store(id + int64(len(shelves)))
		assert.True(t, InBubble())
		assert.True(t, InBubble(), "the first answer was remembered wrongly")
	})
}

func TestBellHasOneUserAtATime(t *testing.T) {
	first := takeBell()
	first.giveBack()
	require.Same(t, first, takeBell())
	require.NotSame(t, first, takeBell())
}
