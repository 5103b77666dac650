// Command deadlock hangs two transfers on each other's account, and lets
// critical.Deadlocks explain the hang. Built with -tags lockcheck, it panics before it hangs.
package main

import (
	"fmt"
	"sync"
	"time"

	"github.com/threadcritical/threadcritical/critical"
)

type account struct {
	critical.Section
	balance int
}

// transfer has the classic bug: it locks the accounts in the caller's order.
func transfer(from, to *account, amount int, audit func()) {
	from.Lock()
	defer from.Unlock()
	audit()
	to.Lock()
	defer to.Unlock()
	from.balance -= amount
	to.balance += amount
}

func main() {
	var a, b account
	var both sync.WaitGroup
	both.Add(2)
	meet := func() { both.Done(); both.Wait() } // Makes the unlucky timing certain.
	go transfer(&a, &b, 10, meet)
	go transfer(&b, &a, 20, meet)

	for range time.Tick(100 * time.Millisecond) {
		if found := critical.Deadlocks(); len(found) > 0 {
			fmt.Print(found[0])
			return
		}
	}
}
