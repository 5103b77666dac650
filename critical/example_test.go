package critical_test

import (
	"fmt"

	"github.com/threadcritical/threadcritical/critical"
)

var lastID int

func newID() (id int) {
	critical.Do(func() {
		lastID++
		id = lastID
	})
	return id
}

// The global section needs no set-up, so a variable initialiser can use it.
func ExampleDo() {
	critical.Do(func() {
		// No other goroutine can take an id between these two.
		first, second := newID(), newID()
		fmt.Println(second - first)
	})
	// Output: 1
}

func ExampleSection() {
	var (
		s       critical.Section
		balance int
	)
	deposit := func(amount int) { s.Do(func() { balance += amount }) }
	s.Do(func() {
		deposit(10)
		deposit(5)
		fmt.Println("balance", balance, "at depth", s.Depth())
	})
	// Output: balance 15 at depth 1
}

func ExampleSection_Unlocked() {
	var interpreter critical.Section
	interpreter.Do(func() {
		interpreter.Do(func() {
			interpreter.Unlocked(func() { fmt.Println("during slow I/O:", interpreter.Depth()) })
			fmt.Println("afterwards:", interpreter.Depth())
		})
	})
	// Output:
	// during slow I/O: 0
	// afterwards: 2
}
