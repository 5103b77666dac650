// Package copies copies each primitive, for go vet to object to.
package copies

import (
	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/critical"
	"github.com/threadcritical/threadcritical/event"
)

func Mutex(threadcritical.Mutex)     {}
func RWMutex(threadcritical.RWMutex) {}
func Cond(threadcritical.Cond)       {}
func Section(critical.Section)       {}
func Auto(event.Auto)                {}
func Manual(event.Manual)            {}
