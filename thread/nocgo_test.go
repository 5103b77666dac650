//go:build !cgo && !wasm

package thread_test

const haveCgo = false
