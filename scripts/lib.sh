# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Shared by the scripts that run on the build machine.

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BUILD=$TOP/build
# DKMS may run from a service, which has no HOME.
CACHE=${IBCM_CACHE:-${XDG_CACHE_HOME:-${HOME-}/.cache}/ibcm}
export TOP BUILD CACHE
export PATH=$PATH:/usr/sbin:/sbin

say() { printf '==> %s\n' "$*" >&2; }
die() { printf '%s: %s\n' "${0##*/}" "$*" >&2; exit 1; }

# step TEXT COMMAND...: run a long command quietly, with a sign of life every
# 20 seconds. Its output is shown only when it fails.
step() {
	local text=$1 log pid start=$SECONDS next=20
	shift
	say "$text"
	log=$(mktemp)
	"$@" >"$log" 2>&1 </dev/null &
	pid=$!
	while kill -0 "$pid" 2>/dev/null; do
		sleep 0.2
		if ((SECONDS - start >= next)); then
			printf '    %4d s  %.64s\n' $((SECONDS - start)) "$(tail -n 1 "$log")" >&2
			next=$((next + 20))
		fi
	done
	if ! wait "$pid"; then
		tail -n 60 "$log" >&2
		rm -f "$log"
		die "failed: $text"
	fi
	rm -f "$log"
}

# apt_in SUITE TOOL ARG...: run apt-get or apt-cache. "host" is the machine's
# own suite. Any other is read through private lists in the cache, so that the
# machine's sources stay as they are. SUITE/ARCH selects a foreign architecture.
apt_in() {
	local suite=${1%/*} arch=amd64 tool=$2 dir mirror opts
	[[ $1 == */* ]] && arch=${1#*/}
	shift 2
	if [[ $suite == host ]]; then
		"$tool" -o APT::Sandbox::User="$(id -un)" "$@"
		return
	fi
	dir=$CACHE/apt/$suite-$arch
	opts=(-o "Dir::Etc::sourcelist=$dir/sources.list" -o Dir::Etc::sourceparts=-
		-o "Dir::State::lists=$dir/lists" -o "Dir::State::status=/dev/null"
		-o "Dir::Cache=$dir/cache" -o "APT::Architecture=$arch"
		-o "APT::Architectures::=$arch" -o APT::Sandbox::User="$(id -un)")
	if [[ -z $(find "$dir/fresh" -mmin -720 2>/dev/null) ]]; then
		# shellcheck disable=SC2016 # apt expands the field
		mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
		[[ $mirror ]] || die "apt knows no Debian mirror; run apt-get update"
		mkdir -p "$dir/lists/partial" "$dir/cache/archives/partial"
		echo "deb [arch=$arch signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" \
			>"$dir/sources.list"
		apt-get "${opts[@]}" -q update --error-on=any >&2 || return
		touch "$dir/fresh"
	fi
	"$tool" "${opts[@]}" "$@"
}

# unpack SUITE DIR PACKAGE...: put the packages' files under DIR. Nothing is installed.
unpack() {
	local suite=$1 dir=$2 tmp deb
	shift 2
	mkdir -p "$dir"
	tmp=$(mktemp -d "$CACHE/download.XXXXXX")
	(cd "$tmp" && apt_in "$suite" apt-get -q download "$@") || return
	for deb in "$tmp"/*.deb; do
		dpkg-deb --fsys-tarfile "$deb" | tar -x --keep-directory-symlink -C "$dir" || return
	done
	rm -r "$tmp"
}

release_of() { cut -d'"' -f2 "$1/include/generated/utsrelease.h"; }

# go_tool PACKAGE VERSION: build a Go program into the cache, once, and print its path.
go_tool() {
	local dir=$CACHE/tools/$2
	[[ -x $dir/${1##*/} ]] || GOBIN=$dir step "Building ${1##*/}" "$TOP/scripts/go" install "$1@$2"
	echo "$dir/${1##*/}"
}
