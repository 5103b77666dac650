//go:build !lockcheck

package threadcritical

import (
	"context"
	"time"

	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

// Every call of the hooks below stands under "if checking", which the compiler drops.
const checking = false

type mutexState = lockstate.Lock

func (*contender) checkedWait()                             {}
func (*contender) checkedWaitFor(time.Duration) bool        { return false }
func (*contender) checkedWaitContext(context.Context) error { return nil }
func (*Mutex) noteUnlock()                                  {}
func (*Mutex) assertHolder(string)                          {}
func (*RWMutex) noteRUnlock()                               {}
func (*RWMutex) noteDowngrade()                             {}
