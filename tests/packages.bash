# The Debian packages that ./bootstrap installs. PACKAGE:PROGRAM is not needed when PROGRAM is on
# PATH, wherever it came from.
# shellcheck shell=bash

readonly AUTOTOOLS_PACKAGES=(autoconf:autoconf automake:automake libtool:libtoolize)
readonly BUILD_PACKAGES=(
	gcc:gcc make:make pkg-config:pkg-config libc6-dev libpfm4-dev libdw-dev libelf-dev
	libdeflate-dev libiberty-dev liblzma-dev libseccomp-dev libsqlite3-dev libzstd-dev
	libncurses-dev
)
readonly OPTIONAL_PACKAGES=(
	libbpf-dev clang:clang libzydis-dev libcurl4-openssl-dev:curl-config libdebuginfod-dev
)
readonly TEST_PACKAGES=(
	bats:bats libcmocka-dev jq:jq mandoc:mandoc
	# What builds and runs the workloads
	g++:g++ llvm:llvm-dwarfdump lld:ld.lld mold:mold dwz:dwz gdc:gdc golang-go:go rustc:rustc
	nodejs:node npm:npm default-jdk-headless:javac python3:python3 systemtap-sdt-dev libc6-dbg
	libpython3-dev python3-venv postgresql
	binutils-gold:ld.gold gcc-aarch64-linux-gnu:aarch64-linux-gnu-gcc libc6-dev-arm64-cross
	# Other readers of what pcprof writes, and references to compare it with
	sqlite3:sqlite3 valgrind:valgrind libxml2-utils:xmllint linux-perf:perf chromium:chromium
	clickhouse-server:clickhouse-server openssl:openssl systemd:systemd-analyze
	# Odd jobs
	git:git tmux:tmux sudo:sudo acl:setfacl xz-utils:xz zstd:zstd
	curl:curl procps:ps file:file strace:strace
)
# The rest are each for one stage, and are installed only when that stage is to run.
declare -rA STAGE_PACKAGES=(
	[lint]='shellcheck:shellcheck clang-tidy:clang-tidy clang-format:clang-format
		mypy:mypy flake8:flake8'
	[guest]='qemu-system-arm:qemu-system-aarch64 qemu-system-x86:qemu-system-x86_64 cpio:cpio'
	[fuzz]=libclang-rt-dev
	[ship]='build-essential debhelper'
	[conda]=bolt-16
	[debian13]=debootstrap:debootstrap
)

packages_changed=
lists_updated=

die() {
	echo "bootstrap: $*" >&2
	exit 1
}

as_root() {
	if ((EUID == 0)); then
		"$@"
	else
		command -v sudo >/dev/null || die "run this as root, or install sudo"
		sudo "$@"
	fi
}

is_present() {
	if [[ $1 == *:* ]] && PATH=$PATH:/usr/sbin command -v "${1#*:}" >/dev/null; then
		return 0
	fi
	[[ $(dpkg-query -W -f '${db:Status-Status}\n' "${1%:*}" 2>/dev/null) == installed* ]]
}

is_available() {
	[[ $(LC_ALL=C apt-cache policy "$1") == *Candidate:\ [0-9]* ]]
}

# The tests start their own servers, so the install starts none and enables none.
apt_install() {
	# shellcheck disable=SC2016 # for the shell that root runs
	as_root env DEBIAN_FRONTEND=noninteractive bash -ec '
		policy=/usr/sbin/policy-rc.d
		if [[ ! -e $policy ]]; then
			trap "rm -f $policy" EXIT
			printf "#!/bin/sh\nexit 101\n" >$policy
			chmod +x $policy
		fi
		apt-get install -qq -y --no-install-recommends -o DPkg::Lock::Timeout=300 "$@" >/dev/null
		for server in clickhouse-server postgresql; do
			[[ " $* " == *" $server "* ]] || continue
			systemctl disable $server >/dev/null 2>&1 || update-rc.d $server disable || true
		done' apt_install "$@" </dev/null
}

# A package that this release lacks is left out: configure or a skipped test says what that costs.
install_missing() {
	local entry missing=() available=()
	command -v apt-get >/dev/null || return 0
	for entry; do
		is_present "$entry" || missing+=("${entry%:*}")
	done
	((${#missing[@]} > 0)) || return 0
	[[ $lists_updated ]] || as_root apt-get update -qq || echo "bootstrap: using the old package lists" >&2
	lists_updated=yes
	for entry in "${missing[@]}"; do
		if is_available "$entry"; then
			available+=("$entry")
		else
			echo "bootstrap: apt has no $entry; going on without it" >&2
		fi
	done
	((${#available[@]} > 0)) || return 0
	echo "Installing ${available[*]}"
	apt_install "${available[@]}"
	# shellcheck disable=SC2034 # read by bootstrap
	packages_changed=yes
}

# install_build_packages [MORE...]: a tarball comes with configure, and needs no Autotools.
install_build_packages() {
	[[ -x configure ]] || set -- "$@" "${AUTOTOOLS_PACKAGES[@]}"
	install_missing "${BUILD_PACKAGES[@]}" "$@"
}

# install_test_packages [STAGE...]
install_test_packages() {
	local stage extra=()
	for stage; do
		read -rd '' -a extra <<<"${extra[*]} ${STAGE_PACKAGES[$stage]:-}" || true
	done
	[[ ${PAGE_BROWSERS:-firefox-esr} != *firefox-esr* ]] || extra+=(firefox-esr:firefox-esr)
	install_missing "${AUTOTOOLS_PACKAGES[@]}" "${BUILD_PACKAGES[@]}" "${OPTIONAL_PACKAGES[@]}" \
		"${TEST_PACKAGES[@]}" "${extra[@]}"
	# For 32-bit workloads. gcc-multilib would conflict with the cross compiler.
	[[ $(uname -m) != x86_64 ]] || install_missing libc6-dev-i386 "lib32gcc-$(gcc -dumpversion)-dev"
}
