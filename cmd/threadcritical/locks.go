package main

import (
	"sync"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/critical"
	"github.com/threadcritical/threadcritical/internal/testkit/scoreboard"
)

// A namedLock is a lock that the stress command knows.
type namedLock struct {
	scoreboard.Lock
	flag string // its name in -locks
	ours bool   // only these decide the exit code
}

func knownLocks() []namedLock {
	return append([]namedLock{
		{scoreboard.Lock{Name: "Mutex", New: func() sync.Locker { return new(threadcritical.Mutex) }}, "mutex", true},
		{scoreboard.Lock{Name: "RWMutex", New: func() sync.Locker { return new(threadcritical.RWMutex) }}, "rwmutex", true},
		{scoreboard.Lock{Name: "Section", New: func() sync.Locker { return new(critical.Section) }, Reentrant: true}, "section", true},
		{scoreboard.Lock{Name: "Global", New: func() sync.Locker { return critical.Global() }, Reentrant: true}, "global", true},
		{scoreboard.SyncMutex, "sync", false},
		{scoreboard.SyncRWMutex, "sync-rwmutex", false},
		{scoreboard.Channel, "channel", false},
	}, systemLocks()...)
}
