// Plugin is a Go library that the C program in host/ loads with dlopen. The two
// guard one registry with the global section, which the host has been using since
// its constructor, long before there was a Go runtime in the process.
//
// On Linux, from this directory:
//
//	out=$(mktemp -d)
//	go run ../../cmd/threadcritical header $out
//	cc -pthread -I$out -o $out/host host/host.c $out/threadcritical.c
//	go build -buildmode=c-shared -o $out/plugin.so .
//	$out/host $out/plugin.so
package main

func main() {}
