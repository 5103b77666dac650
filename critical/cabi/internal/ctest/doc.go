// Package ctest is the C half of the tests of package cabi, since test files
// cannot use cgo. Without cgo it is empty.
package ctest
