#!/usr/bin/env bash
# Installs what the other scripts need on Debian (amd64), and makes the Wine prefix.
# It keeps what is already there. Debian has neither zig nor the linters, so those take micromamba.
. "$(dirname "$0")/common.sh"

packages=(gcc g++ git wine wine64 gcc-mingw-w64-x86-64 g++-mingw-w64-x86-64 qemu-user spin libnsync-dev libabsl-dev)
packages+=(cmake make musl-tools gcc-i686-linux-gnu libc6-dev-i386-cross)
command -v node >/dev/null || packages+=(nodejs)

missing=()
for package in "${packages[@]}"; do
	[[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
done
if ((${#missing[@]})); then
	as_root=(env DEBIAN_FRONTEND=noninteractive)
	((EUID == 0)) || as_root=(sudo "${as_root[@]}")
	"${as_root[@]}" apt-get -qq update
	"${as_root[@]}" apt-get -qq install -y --no-install-recommends "${missing[@]}" >/dev/null
fi

mkdir -p "$WINEPREFIX"
gcc -shared -fPIC -O2 -o "$cache/steadywine.so" scripts/steadywine.c

library=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
if [[ ! -f $library ]]; then
	WINEDLLOVERRIDES='mscoree,mshtml=' scripts/wine.sh wineboot -i >/dev/null 2>&1 # With no offer to download .NET or a browser.
	[[ -f $library ]] || x86_64-w64-mingw32-gcc -shared -O2 -o "$library" scripts/bcryptprimitives.c -ladvapi32
fi

tools=(zig=0.15.2 golangci-lint=2.12.2 actionlint=1.7.12)
if [[ ! -e $cache/tools/${tools[*]} ]]; then
	command -v micromamba >/dev/null || refuse "install micromamba, which fetches ${tools[*]}"
	micromamba create --quiet --yes --prefix "$cache/tools" --override-channels --channel conda-forge "${tools[@]}"
	touch "$cache/tools/${tools[*]}"
fi
