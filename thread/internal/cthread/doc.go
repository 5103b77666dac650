// Package cthread is the C that the tests of package thread need, since a test
// file cannot use cgo. It is empty without cgo.
package cthread
