# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Paths and helpers shared by the scripts that run on the host.

TOP=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
VM=$TOP/tests/vm
BUILD=$(realpath -m "${BUILD:-$TOP/build}")
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/paxlog
# depmod, modprobe and mkfs are not in an ordinary user's PATH.
PATH=$PATH:/usr/sbin:/sbin

say()
{
	echo "${0##*/}: $*" >&2
}

die()
{
	say "$@"
	exit 1
}

# cached DIR COMMAND...: unless DIR is complete, runs COMMAND in a new, empty DIR.
# Callers that race wait for the first, and an interrupted run is started again.
cached()
{
	local dir=$1

	shift
	[[ -e $dir/.complete ]] && return
	mkdir -p "$CACHE"
	(
		flock -n 9 || { say "waiting for another process to make $dir" && flock 9; }
		[[ -e $dir/.complete ]] && exit
		rm -rf "$dir"
		mkdir -p "$dir"
		cd "$dir" || exit
		"$@" >&2
		touch "$dir/.complete"
	) 9>"$dir.lock"
}

# unpack PACKAGE...: downloads Debian packages and unpacks them in the current directory.
unpack()
{
	local deb

	apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$@" ||
		die "cannot download $*: run apt-get update and try again"
	for deb in *.deb; do
		dpkg-deb -x "$deb" .
		rm "$deb"
	done
}

# apt_source SUITE: a line of sources.list, for the Debian mirror that this machine's apt uses.
apt_source()
{
	local label=Debian uri

	[[ $1 != *-security ]] || label=Debian-Security
	# shellcheck disable=SC2016
	uri=$(apt-get indextargets --format '$(REPO_URI)' "Label: $label" | sed -n 1p)
	[[ $uri ]] || die "apt has no archive labelled $label: enable it, and run apt-get update"
	echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $uri $1 main"
}

# bootstrap SUITE TARGET OPTION...: a new Debian system, from mmdebstrap, which needs no root.
bootstrap()
{
	local sources

	"$VM/setup" bootstrap
	say "bootstrapping Debian $1"
	sources=$(apt_source "$1" && apt_source "$1-security")
	mmdebstrap --quiet --variant=apt "${@:3}" "$1" "$2" - <<<"$sources"
}

# short_hash: names a cache entry after standard input.
short_hash()
{
	sha256sum | cut -c1-12
}

# guest_packages: the packages that only guests get. guest_dir: where they are unpacked.
guest_packages()
{
	awk '!/^#/ && $2 == "guest" { print $1 }' "$VM/packages"
}

guest_dir()
{
	echo "$CACHE/guest-$(guest_packages | short_hash)"
}

# /dev/kvm can exist on a machine that cannot run a guest with it.
have_kvm()
{
	[[ -w /dev/kvm ]] && grep -qwE 'vmx|svm' /proc/cpuinfo
}

# cpu_options: for QEMU. It emulates the kernel's vector ChaCha six times slower than the plain one,
# and ERMS copies a byte at a time.
cpu_options()
{
	if have_kvm; then
		echo -accel kvm -cpu max
	else
		echo -accel tcg,thread=multi \
			-cpu max,-ssse3,-sse4.1,-sse4.2,-avx,-avx2,-fma,-f16c,-vaes,-erms
	fi
}

# unpack_modules KERNEL_DIR DIR NAME...: those modules and what they need, numbered in load order.
unpack_modules()
{
	local n=10 module

	modprobe -C /dev/null -d "$1" -S "$(ls "$1/lib/modules")" --show-depends -a "${@:3}" |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }' |
		while read -r module; do
			xz -dcf "$module" >"$2/$n.ko"
			n=$((n + 1))
		done
}
