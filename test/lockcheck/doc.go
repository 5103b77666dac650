// Package lockcheck tests the lockcheck build from outside: each report, each case that must
// draw none, and that the other builds pay nothing. Most of it needs -tags lockcheck.
package lockcheck
