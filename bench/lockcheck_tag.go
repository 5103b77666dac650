//go:build lockcheck

package main

func init() { checking = true }
