#!/usr/bin/env bash
# Runs the stress harness on a real arm64 kernel under qemu-system, since qemu-user has no ptrace.
# It installs what it needs on Debian. It takes many minutes, so CI does not run it.
#
#   scripts/arm64-kernel.sh                both processors
#   scripts/arm64-kernel.sh cortex-a72     one
#
# A neoverse-n1 has LSE atomics, and everything must work. A cortex-a72 has none, so a stepped thread
# never gets past an atomic operation: the scenarios that step must be skipped, and Explore must work.
. "$(dirname "$0")/common.sh"

known=(neoverse-n1 cortex-a72)
(($#)) || set -- "${known[@]}"
for cpu; do
	[[ " ${known[*]} " == *" $cpu "* ]] || refuse "no processor '$cpu'; choose from: ${known[*]}"
done
guest=$cache/arm64-kernel

install_qemu() {
	local as_root=(env DEBIAN_FRONTEND=noninteractive)
	((EUID == 0)) || as_root=(sudo "${as_root[@]}")
	"${as_root[@]}" sh -c 'apt-get -qq update && apt-get -qq install -y --no-install-recommends qemu-system-arm cpio >/dev/null'
}

# A package list of its own keeps arm64 out of this machine's.
arm64_apt() {
	"$1" -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State="$guest/apt" \
		-o Dir::State::Status=/dev/null -o Dir::Cache="$guest/apt" -o APT::Sandbox::User="$(id -un)" "${@:2}"
}

fetch_guest() {
	[[ ! -f $guest/vmlinuz ]] || return 0
	mkdir -p "$guest/apt/lists/partial"
	arm64_apt apt-get update
	local kernel package
	kernel=$(arm64_apt apt-cache depends linux-image-cloud-arm64 | awk '/Depends: linux-image/ { print $2 }')
	(cd "$guest/apt" && arm64_apt apt-get download "$kernel" busybox-static)
	for package in "$guest"/apt/*.deb; do
		dpkg-deb -x "$package" "$guest/apt/files"
	done
	find "$guest/apt/files" -type f -name busybox -perm -u+x -exec cp {} "$guest/busybox" \;
	cp "$guest"/apt/files/boot/vmlinuz-* "$guest/vmlinuz"
	rm -rf "$guest/apt"
}

build_initrd() {
	mkdir -p "$work"/root/{dev,proc,tmp}
	cp "$guest/busybox" "$work/root"
	GOARCH=arm64 CGO_ENABLED=0 go build -o "$work/root" ./cmd/threadcritical
	GOARCH=arm64 CGO_ENABLED=0 go test -c -o "$work/root" ./stress
	cat >"$work/root/init" <<-'INIT'
		#!/busybox sh
		/busybox mount -t proc proc /proc
		/busybox mount -t devtmpfs dev /dev
		/threadcritical stress -locks mutex -duration 1s -v
		echo "stress: exit $?"
		/stress.test -test.v -test.parallel 1 -test.run 'TestExploreFindsEachBug/(lazy-load|aba|double-close|lock-order|abandoned-reply|rotation)$'
		echo "explore: exit $?"
		/busybox poweroff -f
	INIT
	chmod +x "$work/root/init"
	(cd "$work/root" && find . | cpio --quiet -o -H newc) >"$work/initrd"
}

boot() {
	# Without -icount the clock moves on between any two steps, and a stepped thread never gets out of reading it.
	timeout 1h qemu-system-aarch64 -M virt -cpu "$cpu" -smp 2 -m 1G -nic none -nographic -no-reboot -icount shift=0,sleep=off \
		-kernel "$guest/vmlinuz" -initrd "$work/initrd" -append 'console=ttyAMA0 quiet panic=-1' </dev/null | tee "$work/log"
	local expected=('stress: exit 0' 'explore: exit 0' '--- PASS: TestExploreFindsEachBug/rotation') line
	[[ $cpu == neoverse-n1 ]] || expected=('stress: exit 3' 'stepping needs LSE atomics' "${expected[@]:1}")
	for line in "${expected[@]}"; do
		grep -qF -- "$line" "$work/log" || { echo "FAIL: $cpu did not print '$line'" >&2 && exit 1; }
	done
}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
hash qemu-system-aarch64 cpio 2>/dev/null || step "install qemu" install_qemu
step "fetch an arm64 kernel" fetch_guest
step "build the guest's programs" build_initrd
for cpu; do
	step "run on $cpu" boot
done
