#!/usr/bin/env bash
# Builds and vets every package, tests included, for other targets without cgo.
# Where the C library is reached without cgo, it also links the tests of the packages that do so.
#
#   scripts/cross.sh                 enough targets to compile every source file
#   scripts/cross.sh all             all of `go tool dist list`: 40 CPU-seconds each
#   scripts/cross.sh aix/ppc64 ...   those targets
. "$(dirname "$0")/common.sh"
export CGO_ENABLED=0

# The tests or the linter compile the standard library for these anyway.
compiled_anyway=(linux/amd64 linux/386 linux/arm64 windows/amd64 js/wasm darwin/arm64)

all_targets() {
	# Go cannot link a program for these without cgo.
	go tool dist list | grep -Ev '^(ios/.*|android/(386|amd64|arm))$'
}

# Plan 9 is always among them, because its package syscall differs most.
covering_targets() {
	local always=("${compiled_anyway[@]}" plan9/386) target file adds
	local -A seen
	local files='{{$dir := .Dir}}' kind
	for kind in GoFiles SFiles TestGoFiles XTestGoFiles; do
		files+="{{range .$kind}}{{println \$dir .}}{{end}}"
	done
	for target in "${always[@]}" $(all_targets); do
		adds=
		[[ ${seen[$target]-} || " ${always[*]} " != *" $target "* ]] || adds=1
		seen[$target]=1
		while read -r file; do
			[[ -z $file || ${seen[$file]-} ]] || adds=1 seen[$file]=1
		done < <(GOOS=${target%/*} GOARCH=${target#*/} go list -e -f "$files" ./...)
		[[ -z $adds ]] || echo "$target"
	done
}

check() (
	export GOOS=${1%/*} GOARCH=${1#*/}
	# Compiling the standard library is most of the cost, and optimising it much of that.
	flags=()
	[[ " ${compiled_anyway[*]} " == *" $1 "* ]] || flags=('-gcflags=all=-N -l -dwarf=false')
	go build "${flags[@]}" ./... && go vet "${flags[@]}" ./... || exit
	case $GOOS in
	darwin | openbsd | solaris | illumos | aix) go test "${flags[@]}" -vet=off -c -o /dev/null . ./critical ./thread ./stress >/dev/null ;;
	esac
)

case ${1-} in
'') mapfile -t targets < <(covering_targets) ;;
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
