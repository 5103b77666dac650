//go:build !windows

package main

func systemLocks() []namedLock { return nil }

func systemNote() string { return "" }
