//go:build cgo

package cthread_test

import (
	"fmt"

	"github.com/threadcritical/threadcritical/thread/internal/cthread"
)

func ExampleRunWorker() {
	cthread.RunWorker(func() { fmt.Println(cthread.Count(), cthread.Count()) })
	// Output: 1 2
}
