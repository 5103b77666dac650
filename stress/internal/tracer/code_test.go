package tracer

import (
	"context"
	"reflect"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// This fails if a Go release moves the library's files about.
func TestOnlyLocksAndTheirBuildingBlocksMayBeFrozenIn(t *testing.T) {
	if runtime.GOARCH == "wasm" {
		t.Skip("wasm has no code addresses")
	}
	kindOf := func(f reflect.Value) kind { return describe(f.Pointer()).kind }
	for name, f := range map[string]reflect.Value{
		"Mutex":   reflect.ValueOf((*sync.Mutex).Lock),
		"RWMutex": reflect.ValueOf((*sync.RWMutex).Lock),
		"Cond":    reflect.ValueOf((*sync.Cond).Wait),
		"module":  reflect.ValueOf(assert.True),
	} {
		assert.Equal(t, lockCode, kindOf(f), name)
	}
	for name, f := range map[string]reflect.Value{
		"runtime": reflect.ValueOf(runtime.Gosched),
		"Sleep":   reflect.ValueOf(time.Sleep),
		"timer":   reflect.ValueOf(time.NewTimer),
		"context": reflect.ValueOf(context.WithCancel),
		"Pool":    reflect.ValueOf((*sync.Pool).Get),
		"Once":    reflect.ValueOf((*sync.Once).Do),
	} {
		assert.Equal(t, libraryCode, kindOf(f), name)
	}
}
