# shellcheck shell=bash
# Sourced by every script: stop at the first error, and work from the top of the checkout.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

cache=${XDG_CACHE_HOME:-$HOME/.cache}/threadcritical
export WINEPREFIX=$cache/wine WINEDEBUG=-all THREADCRITICAL_WINE=$PWD/scripts/wine.sh
export G_SLICE=always-malloc # Or qemu-user can fork while another thread holds a lock of GLib's, and hang.

# step TITLE COMMAND...: runs the command under a heading, and says how long it took.
# Do not test its status: that would turn off the stop at the first error.
step() {
	local title=$1 start=$SECONDS
	shift
	echo "== $title"
	"$@"
	echo "== $title: done in $((SECONDS - start)) s"
}

refuse() {
	echo "${0##*/}: $*" >&2
	exit 2
}
