package lockstate_test

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/critical"
	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

func ExampleSection_Holder() {
	var s lockstate.Section
	fmt.Println(s.Holder())
	s.SetOwner(7)
	s.SetExtra(2)
	fmt.Println(s.Holder())
	// Output:
	// 0 0
	// 7 3
}

func TestRacersAgreeOnOneRoomWhichTheLastToLeaveDrops(t *testing.T) {
	for range 1000 {
		var l lockstate.Lock
		require.Nil(t, l.Room())
		rooms := make([]*lockstate.Room, 4)
		<-locktest.Crowd(len(rooms), func(i int) { rooms[i] = l.Join() })
		for _, room := range rooms {
			require.Same(t, l.Room(), room)
			room.Leave()
		}
		require.Nil(t, l.Room())
	}
}

func TestRoomThatEveryoneHasLeftShowsNothingOfItsLock(t *testing.T) {
	l := lockstate.Lock{Held: lockstate.Locked, Wanted: lockstate.WakeParked}
	room := l.Join()
	held, wanted := room.Inspect()
	require.Equal(t, []uint32{l.Held, l.Wanted}, []uint32{held, wanted})
	room.Leave()
	held, wanted = room.Inspect()
	require.Zero(t, held|wanted)
	require.NotSame(t, room, l.Join())
}

// C may own the global section's memory, where the collector would not see a pointer.
func TestGlobalSectionHoldsNoGoPointerAfterContention(t *testing.T) {
	l := critical.Global()
	release := locktest.Hold(t, l)
	done := locktest.Queue(t, l, 3)
	release()
	testenv.Receive(t, "the waiters", done)

	var check func(reflect.Value)
	check = func(v reflect.Value) {
		switch v.Kind() {
		case reflect.Struct:
			for i := range v.NumField() {
				check(v.Field(i))
			}
		case reflect.Array:
			for i := range v.Len() {
				check(v.Index(i))
			}
		default:
			assert.True(t, v.CanInt() || v.CanUint() || v.IsNil(), "a %v", v.Type())
		}
	}
	check(reflect.ValueOf(lockstate.GlobalSection()).Elem())
}

func TestOnlyTheGlobalSectionIsGlobalAndNotSharedUnlessCIsLinked(t *testing.T) {
	global := locktest.State(critical.Global())
	require.True(t, global.IsGlobal())
	require.False(t, global.SharedWithC())
	require.False(t, new(lockstate.Lock).IsGlobal())
}
