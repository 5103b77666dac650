#!/usr/bin/env bash
# Checks the formatting and the module files, then vets and lints both modules, and each main back end,
# then checks the workflow. scripts/setup.sh installs the linters.
. "$(dirname "$0")/common.sh"

unformatted=$(gofmt -l .)
if [[ $unformatted ]]; then
	printf 'FAIL: gofmt would change:\n%s\n' "$unformatted" >&2
	exit 1
fi

tools=$cache/tools/bin
[[ -x $tools/golangci-lint ]] || refuse "no linters in $cache; run scripts/setup.sh"

status=0
for module in . bench; do
	go -C $module mod tidy -diff || status=1
done

# check MODULE TARGET [TAGS]
check() {
	echo "vet and lint: $*"
	(
		cd "$1"
		export GOOS=${2%/*} GOARCH=${2#*/}
		go vet -tags "${3-}" ./... && "$tools/golangci-lint" run --build-tags "${3-}" ./...
	) || status=1
}

check . linux/amd64
check bench linux/amd64 native
check bench linux/amd64 lockcheck
check . linux/amd64 pthread,faketime,lockcheck
check . windows/amd64
check . darwin/arm64
"$tools/actionlint" || status=1
exit $status
