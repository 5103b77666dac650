package threadcritical

import (
	"time"

	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

// backEnd is a variable so that tests can inject faults into sleeps and wakes.
var backEnd = struct {
	sleep func(s *lockstate.Sleep, seen uint32, limit time.Duration)
	wake  func(s *lockstate.Sleep)
}{osSleep, osWake}
