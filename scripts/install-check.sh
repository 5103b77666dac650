#!/usr/bin/env bash
# Installs the last commit as a user would, outside the checkout and into an empty
# module cache: first from a git URL, then from a module zip. Each time it runs a
# program that imports the module, and `threadcritical stress`. It needs no network.
. "$(dirname "$0")/common.sh"

module=$(go list -m)
version=v0.0.1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

git clone --quiet --bare . "$scratch/origin"
git -C "$scratch/origin" tag --force "$version" HEAD >/dev/null

# The dependencies come from the usual module cache, where go.sum has vouched for them.
go mod download
dependencies=file://$(go env GOMODCACHE)/cache/download
export GOSUMDB=off GOFLAGS=-modcacherw GOWORK=off GIT_ALLOW_PROTOCOL=file

install_and_run() (
	mkdir "$scratch/$1"
	cd "$scratch/$1"
	export GOMODCACHE=$scratch/$1-modules GOBIN=$PWD
	cat >main.go <<GO
package main

import (
	"fmt"

	"$module/critical"
)

var depth = func() (n int) {
	critical.Do(func() { critical.Do(func() { n = critical.Global().Depth() }) })
	return n
}()

func main() { fmt.Println("depth", depth) }
GO
	go mod init example.com/user
	go get "$module/critical@$version"
	output=$(go run .)
	if [[ $output != 'depth 2' ]]; then
		echo "FAIL: the program printed '$output'" >&2
		exit 1
	fi
	go install "$module/cmd/threadcritical@$version"
	./threadcritical stress -locks global
)

GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=url.file://$scratch/origin.insteadOf GIT_CONFIG_VALUE_0=https://$module \
	GOPROXY=$dependencies GONOPROXY=$module step "install from a git URL" install_and_run git

# That left behind the zip that a module proxy would serve.
GOPROXY=file://$scratch/git-modules/cache/download,$dependencies GONOPROXY=none step "install from a module zip" install_and_run zip
