package kernel_test

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/threadcritical/threadcritical/internal/sys/kernel"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

func ExampleWaitOnAddress() {
	var word atomic.Uint32
	fmt.Println(kernel.WaitOnAddress(&word, 0, time.Millisecond), kernel.WaitOnAddress(&word, 1, time.Hour))
	// Output: false true
}

func TestEventWaitGivesUpItsP(t *testing.T) {
	event := kernel.NewEvent()
	defer event.Close()
	testenv.GivesUpP(t, func() {
		event.Set()
		assert.True(t, event.Wait(time.Hour))
	})
	assert.False(t, kernel.Event(0).Wait(time.Hour))
}

func TestWaitOnAddressGivesUpItsP(t *testing.T) {
	var word atomic.Uint32
	testenv.GivesUpP(t, func() { assert.True(t, kernel.WaitOnAddress(&word, 1, time.Hour)) })
}
