#!/usr/bin/env bash
# Runs Spin on every case of cases.txt, or on those that match a pattern: check.sh [pattern]
set -euo pipefail
model=$(cd "$(dirname "$0")" && pwd)
jobs=${JOBS:-2}
megabytes=2000 # For each job.

for tool in spin cc; do
	command -v $tool >/dev/null || { echo "check.sh: $tool is not installed" >&2; exit 2; }
done

# outcome prints "holds", the name of the broken promise, or why there is no verdict.
outcome() {
	local log=$1
	if grep -q 'max search depth too small\|MEMLIM\|out of memory' "$log"; then
		echo truncated
	elif grep -q 'assertion violated' "$log"; then
		sed -n 's/.*assertion violated (*\([a-z]*\).*/\1/p' "$log"
	elif grep -q 'errors: 0$' "$log" && ! grep -q 'Search not completed' "$log"; then
		echo holds
	else
		echo error
	fi
}

# check runs one case: the expected outcome, the model, then its settings.
check() {
	local expected=$1 name=$2 got verdict=ok
	shift 2
	cd "$(mktemp -d -p "$scratch")"
	cp "$model"/*.pml .
	# The models do their own reduction (time.pml). Optimising would take longer than it saves.
	{
		spin "${@/#/-D}" -a "$name.pml" &&
			cc -w -O0 -DSAFETY -DNOFAIR -DNOREDUCE -DNOCOMP -DMEMLIM="$megabytes" -o pan pan.c &&
			./pan -n -m200000 -w23
	} >log 2>&1 || true
	got=$(outcome log)
	[[ $got == "$expected" ]] || verdict=SURPRISE
	printf '%-8s %-9s %9s states  %s\n' $verdict "$got" "$(awk '/states, stored/ { print $1 }' log)" "$name $*"
	[[ $got != error ]] || head -n 5 log
	[[ $verdict == ok ]]
}

# A removal takes the settings of the case above it, which hold with nothing removed.
cases=$(awk '
	/^holds/ { print; $1 = ""; settings = $0 }
	/^\t/ { print $1 settings, "WITHOUT=" $2 }' "$model/cases.txt")

status=0
for safeguard in $(grep -oh 'WITH([a-z_]*)' "$model"/*.pml | sed 's/WITH(\(.*\))/\1/' | sort -u); do
	if [[ $safeguard != safeguard && $cases$'\n' != *"WITHOUT=$safeguard"$'\n'* ]]; then
		echo "SURPRISE no case shows that $safeguard is needed"
		status=1
	fi
done

cases=$(grep -E -- "${1:-}" <<<"$cases") || { echo "check.sh: no case matches $1" >&2; exit 2; }
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export model scratch megabytes
export -f outcome check
xargs -P $jobs -L 1 bash -c 'check "$@"' check <<<"$cases" || status=1
exit $status
