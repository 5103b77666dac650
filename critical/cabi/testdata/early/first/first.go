// Package first takes the global section in a variable initialiser. It does not
// import package cabi, so nothing orders it after that package.
package first

import (
	"runtime"

	"github.com/threadcritical/threadcritical/critical"
)

// FreeTries counts the tries that found the section free, before C had it.
// Depth is the depth that the initialiser then waited for.
var FreeTries, Depth = func() (freeTries, depth int) {
	for ; critical.Global().TryLock(); freeTries++ {
		critical.Leave()
		runtime.Gosched()
	}
	critical.Do(func() { depth = critical.Global().Depth() })
	return freeTries, depth
}()
