#!/usr/bin/env bash
# Compiles and links the C side, with zig, for systems that cannot be run here.
# scripts/setup.sh installs zig.
#
#   scripts/cross-c.sh                       macOS, FreeBSD and NetBSD
#   scripts/cross-c.sh aarch64-freebsd ...   those targets of zig
. "$(dirname "$0")/common.sh"

zig=$cache/tools/bin/zig
[[ -x $zig ]] || refuse "no zig in $cache; run scripts/setup.sh"
(($#)) || set -- aarch64-macos x86_64-macos x86_64-freebsd x86_64-netbsd

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

for target; do
	# The section that other copies look for must survive the removal of unused data.
	case $target in
	*-macos*) remove_unused=-dead_strip mark='__tcrit\0{9}__DATA' ;;
	*) remove_unused=--gc-sections mark='\.note\.threadcritical' ;;
	esac
	"$zig" cc -target "$target" -std=c11 -O2 -Wall -Wextra -Wpedantic -Werror -shared -fPIC -s "-Wl,$remove_unused" \
		-o "$scratch/library" internal/cside/csource/threadcritical.c
	if ! LC_ALL=C grep -qaP "$mark" "$scratch/library"; then
		echo "FAIL: the library for $target lacks the section by which copies find each other" >&2
		exit 1
	fi
	echo "compiles and links: $target"
done
