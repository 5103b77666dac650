#!/usr/bin/env bash
# Runs a Windows program under Wine, as setup.sh prepared it.
. "$(dirname "$0")/common.sh"
cd "$OLDPWD" # A test expects to start in its package.
LD_PRELOAD=$cache/steadywine.so exec wine "$@"
