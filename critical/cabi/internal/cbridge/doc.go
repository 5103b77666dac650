// Package cbridge compiles the C side of the global section into the program, and
// defines what package lockstate leaves to the linker. Without cgo it is empty.
package cbridge
