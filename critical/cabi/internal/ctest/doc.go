// Package ctest calls the C side, and starts C threads, for the tests of package cabi,
// since test files cannot use cgo. Without cgo it is empty.
package ctest
