// Package libproc calls the thread functions of macOS's libSystem that x/sys lacks,
// without cgo. It is empty on other systems.
package libproc
