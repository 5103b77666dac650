//go:build !native

package main

import "github.com/threadcritical/threadcritical/internal/testkit/scoreboard"

var nativeLocks []scoreboard.Lock
