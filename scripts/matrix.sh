#!/usr/bin/env bash
# Runs the tests on every platform that linux/amd64 can run or emulate.
# scripts/setup.sh installs what it needs.
#
#   scripts/matrix.sh                           everything
#   scripts/matrix.sh windows pthread           two platforms
#   GOFLAGS=-short scripts/matrix.sh race       without the tests that build programs
#   scripts/matrix.sh arm64 -- -run Wake ./futex    other arguments for go test
. "$(dirname "$0")/common.sh"

known=(native race lockcheck cover oldest newest candidate nocgo pthread musl 386 arm64 riscv64 windows wasm faketime)
platforms=()
while (($#)) && [[ $1 != -- ]]; do
	[[ " ${known[*]} " == *" $1 "* ]] || refuse "no platform '$1'; choose from: ${known[*]}"
	platforms+=("$1")
	shift
done
((${#platforms[@]})) || platforms=("${known[@]}")
(($# == 0)) || shift

on_native() { go test "$@"; }
on_race() { go test -race "$@"; }
on_lockcheck() { go test -tags lockcheck "$@"; }
on_cover() { go test -race -coverpkg=all "$@" | sed 's/\tcoverage: .*//'; }
on_oldest() { with_go go1.26.0 "$@"; }
on_newest() { with_go go1.27.5 "$@"; }
on_candidate() { with_go go1.28rc1 "$@"; }
with_go() { GOTOOLCHAIN=$1 go test "${@:2}" && GOTOOLCHAIN=$1 go test -race -short -skip Explore "${@:2}"; }
on_nocgo() { CGO_ENABLED=0 go test "$@"; }
on_pthread() { CGO_ENABLED=1 go test -tags pthread "$@"; }
on_musl() { CGO_ENABLED=1 CC=musl-gcc go test "$@"; }
on_386() { GOARCH=386 go test "$@"; }
on_arm64() { GOARCH=arm64 THREADCRITICAL_EXEC=qemu-aarch64 go test -exec qemu-aarch64 "$@"; }
on_riscv64() { GOARCH=riscv64 THREADCRITICAL_EXEC=qemu-riscv64 go test -exec qemu-riscv64 "$@"; }

on_windows() {
	# Wine's services would otherwise start with each test binary, and hold its output open.
	# They end by themselves half a minute after the last one.
	wineserver -p30 >/dev/null 2>&1 || true # It is already running.
	scripts/wine.sh cmd /c exit >/dev/null 2>&1
	# Only the packages that use C are linked with it; the rest stay pure Go.
	GOOS=windows CGO_ENABLED=1 CC=x86_64-w64-mingw32-gcc CXX=x86_64-w64-mingw32-g++ go test -exec "'$THREADCRITICAL_WINE'" "$@"
}

on_wasm() {
	# Go's wasm loader has room for only a few kilobytes of environment.
	GOOS=js GOARCH=wasm go test -exec "env -i 'PATH=$PATH' '$(go env GOROOT)/lib/wasm/go_js_wasm_exec'" "$@"
}

on_faketime() {
	# The Go Playground's clock. Only these tests suit it, and no timer of Go's can end their hangs.
	CGO_ENABLED=0 go test -tags faketime -exec 'timeout 120' -run FakeTime ./test
}

failed=()
run() {
	local packages=(./...) locks=(. ./critical ./event ./futex ./internal/goruntime/... ./internal/wait/...)
	case $platform in
	nocgo) packages=("${locks[@]}" ./thread/...) ;; # 386 runs the rest without cgo.
	musl) packages=(./critical/cabi/... ./internal/cside/... ./thread/... ./examples/torture-c) ;;
	lockcheck) packages=("${locks[@]}" ./critical/cabi ./test/...) ;;
	oldest) packages=("${locks[@]}") ;;
	newest | candidate) packages=("${locks[@]}" ./test) ;;
	pthread) packages=("${locks[@]}" ./critical/cabi ./internal/sys/... ./thread ./cmd/...) ;;
	cover) packages=(. ./critical ./event ./futex) ;;
	riscv64) packages=(./critical ./internal/goruntime/...) ;;
	esac
	(($#)) || set -- "${packages[@]}"
	"on_$platform" -vet=off "$@" || failed+=("$platform")
}
for platform in "${platforms[@]}"; do
	step "go test: $platform" run "$@"
done
if ((${#failed[@]})); then
	echo "FAIL: tests on ${failed[*]}" >&2
	exit 1
fi
