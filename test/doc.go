// Package test holds the black-box suites that span packages: the drop-in promise, properties,
// scale, the soak, and what Go's toolchain makes of the locks. It exports nothing.
package test
