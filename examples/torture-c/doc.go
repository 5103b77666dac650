// Package torturec shows how to torture a lock that is written in C: a cgo wrapper makes
// it a sync.Locker, and a test gives that to stress.Run. Without cgo it is empty.
package torturec
