// Program imports the locks and little else, which no test binary can do. With
// no arguments it prints its number of goroutines; otherwise it does what they name.
package main

import (
	"context"
	"os"
	"runtime"
	"time"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/critical"
	"github.com/threadcritical/threadcritical/event"
)

func main() {
	if len(os.Args) == 1 {
		println("goroutines:", runtime.NumGoroutine())
		return
	}
	type lock interface {
		Lock()
		Unlock()
		LockContext(context.Context) error
	}
	l := map[string]lock{"Mutex": new(threadcritical.Mutex), "RWMutex": new(threadcritical.RWMutex), "Section": new(critical.Section), "Global": critical.Global()}[os.Args[1]]
	var held, mayLeave event.Manual
	go func() {
		l.Lock()
		held.Set()
		mayLeave.Wait()
		l.Unlock()
	}()
	held.Wait()
	switch os.Args[2] {
	case "deadlock":
		go l.Lock()
		l.Lock()
	case "deadlock with a context":
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		println(l.LockContext(ctx))
	case "long hold":
		time.AfterFunc(50*time.Millisecond, mayLeave.Set)
		l.Lock()
	case "wait for ever after contention":
		time.AfterFunc(5*time.Millisecond, mayLeave.Set)
		l.Lock()
		threadcritical.NewCond(l).Wait()
	}
}
