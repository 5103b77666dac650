package lockstate_test

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/critical"
	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
	"github.com/threadcritical/threadcritical/internal/wait/waitq"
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

func TestRacersAgreeOnOneRoom(t *testing.T) {
	for range 1000 {
		var l lockstate.Lock
		require.Nil(t, l.Room())
		rooms := make([]*lockstate.Room, 4)
		<-locktest.Crowd(len(rooms), func(i int) { rooms[i] = l.EnsureRoom() })
		for _, room := range rooms {
			require.Same(t, l.Room(), room)
		}
	}
}

func TestWaitersAreListedAndWokenInTheOrderOfTheirTurns(t *testing.T) {
	var l lockstate.Lock
	require.Empty(t, slices.Collect(l.Waiters()))
	room := l.EnsureRoom()
	waiters := []*waitq.Waiter{waitq.NewWaiter(), waitq.NewWaiter(), waitq.NewWaiter()}
	room.InOS.Push(waiters[0])
	room.Back.Push(waiters[2])
	room.Front.Push(waiters[1])
	for range l.Waiters() {
		break // The iterator must stop when told to.
	}
	for ; len(waiters) > 1; waiters = slices.Delete(waiters, 1, 2) {
		require.True(t, slices.Equal(waiters, slices.Collect(l.Waiters())))
		require.True(t, room.HasParked())
		require.True(t, room.WakeParked())
	}
	require.False(t, room.HasParked(), "a sleeper in the OS is not parked")
	require.False(t, room.WakeParked())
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
