#!/usr/bin/env bash
# Builds and vets every package, tests included, for other targets without cgo.
# Where the C library is reached without cgo, it also links the test binaries.
#
#   scripts/cross.sh                 one target for each distinct set of source files
#   scripts/cross.sh all             all of `go tool dist list`: half a CPU-minute each
#   scripts/cross.sh aix/ppc64 ...   those targets
. "$(dirname "$0")/common.sh"
export CGO_ENABLED=0

# The tests or the linter compile the standard library for these anyway.
compiled_anyway=(linux/amd64 linux/386 linux/arm64 windows/amd64 js/wasm darwin/arm64)

all_targets() {
	# Go cannot link a program for these without cgo.
	go tool dist list | grep -Ev '^(ios/.*|android/(386|amd64|arm))$'
}

distinct_targets() {
	local target files
	local -A seen
	for target in "${compiled_anyway[@]}" $(all_targets); do
		files=$(GOOS=${target%/*} GOARCH=${target#*/} go list -e -f '{{.GoFiles}}{{.SFiles}}{{.TestGoFiles}}{{.XTestGoFiles}}' ./... | cksum)
		[[ -v seen[$files] ]] || echo "$target"
		seen[$files]=1
	done
}

check() (
	export GOOS=${1%/*} GOARCH=${1#*/}
	# Compiling the standard library is most of the cost, and optimising it much of that.
	flags=()
	[[ " ${compiled_anyway[*]} " == *" $1 "* ]] || flags=('-gcflags=all=-N -l -dwarf=false')
	go build "${flags[@]}" ./... && go vet "${flags[@]}" ./... || exit
	case $GOOS in
	darwin | openbsd | solaris | illumos | aix) go test "${flags[@]}" -vet=off -c -o /dev/null ./... >/dev/null ;;
	esac
)

case ${1-} in
'') mapfile -t targets < <(distinct_targets) ;;
all) mapfile -t targets < <(all_targets) ;;
*) targets=("$@") ;;
esac
((${#targets[@]})) || refuse "found no targets"

status=0
for target in "${targets[@]}"; do
	[[ $target == */* ]] || refuse "'$target' is not GOOS/GOARCH"
	if check "$target"; then
		echo "builds and vets: $target"
	else
		echo "FAIL: $target" >&2
		status=1
	fi
done
exit $status
