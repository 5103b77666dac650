//go:build !native

package main

import "github.com/threadcritical/threadcritical/internal/scoreboard"

var nativeLocks []scoreboard.Lock
