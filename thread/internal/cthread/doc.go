// Package cthread gives the tests of package thread the C code that they need,
// since a test file cannot use cgo. It is empty without cgo.
package cthread
