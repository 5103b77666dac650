//go:build cgo

package cabi_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/threadcritical/threadcritical/critical/cabi/internal/ctest"
	"github.com/threadcritical/threadcritical/internal/cside/identity"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

// fields lists the name, offset and size of each field, going into structs and into
// the first element of an array of them.
func fields(t reflect.Type, base uintptr) (list []string) {
	for field := range t.Fields() {
		inner, offset := field.Type, base+field.Offset
		if inner.Kind() == reflect.Array {
			inner = inner.Elem()
		}
		isStruct := inner.Kind() == reflect.Struct && inner.PkgPath() != "sync/atomic"
		if field.Name != "_" && (!isStruct || inner != field.Type) {
			name := strings.ToLower(strings.ReplaceAll(field.Name, "_", ""))
			list = append(list, fmt.Sprintf("%s at %d, %d bytes", name, offset, field.Type.Size()))
		}
		if isStruct {
			list = append(list, fields(inner, offset)...)
		}
	}
	return list
}

func TestBothSidesAgreeOnTheLayout(t *testing.T) {
	assert.Equal(t, fields(reflect.TypeFor[lockstate.Global](), 0), fields(ctest.StateType, 0))
	assert.Equal(t, fields(reflect.TypeFor[identity.Thread](), 0), fields(ctest.ThreadType, 0))
	assert.Contains(t, fields(ctest.StateType, 0), "wanted at 4, 4 bytes")
}

func TestBothSidesAgreeOnTheConstants(t *testing.T) {
	for name, pair := range map[string][2]int64{
		"Free":           {lockstate.Free, ctest.Free},
		"Locked":         {lockstate.Locked, ctest.Locked},
		"Reserved":       {lockstate.Reserved, ctest.Reserved},
		"WakeParked":     {lockstate.WakeParked, ctest.WakeParked},
		"WakeSleeper":    {lockstate.WakeSleeper, ctest.WakeSleeper},
		"Claim":          {lockstate.Claim, ctest.Claim},
		"ByThread":       {lockstate.ByThread, ctest.ByThread},
		"MaxDepth":       {lockstate.MaxDepth, ctest.MaxDepth},
		"SlotBorrowed":   {lockstate.SlotBorrowed, ctest.SlotBorrowed},
		"SlotAsleep":     {lockstate.SlotAsleep, ctest.SlotAsleep},
		"SlotSignalling": {lockstate.SlotSignalling, ctest.SlotSignalling},
		"BlindSleep":     {int64(lockstate.BlindSleep), ctest.BlindSleep},
	} {
		assert.Equal(t, pair[0], pair[1], name)
	}
}
