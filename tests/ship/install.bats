#!/usr/bin/env bats
# pcprof, installed to a prefix, needs nothing of its source.

load helpers

setup() {
	enter_sandbox
}

teardown() {
	leave_sandbox
}

install_and_remove_source() {
	(cd source && ./configure -q --prefix="$1" CFLAGS=-O0 && make -s -j"$(nproc)" install) >/dev/null
	rm -rf source
}

@test "the main job runs when installed from the tarball" {
	need_root
	unpack_tarball source
	install_and_remove_source "$PWD/prefix"
	assert_commands_documented prefix
	diff -r "$SOURCE_DIR/docs" prefix/share/doc/pcprof/docs
	PKG_CONFIG_PATH=$PWD/prefix/lib/pkgconfig assert_libpc_links
	assert_main_job_runs "$PWD/prefix/bin"
}

@test "the main job runs when installed from a git clone" {
	need_root
	[[ -e $SOURCE_DIR/.git ]] || skip "the source is not a git repository"
	git clone -q "$SOURCE_DIR" source
	autoreconf --install source 2>/dev/null
	install_and_remove_source "$PWD/prefix"
	assert_main_job_runs "$PWD/prefix/bin"
}

@test "configure names the packages for everything that is missing, at once" {
	unpack_tarball source
	run -1 source/configure -q PKG_CONFIG_LIBDIR=/nonexistent PKG_CONFIG_PATH= --with-curl \
		ac_cv_lib_pfm_pfm_get_os_event_encoding=no
	for package in libdw-dev elfutils-devel libsqlite3-dev sqlite-devel libpfm4-dev libpfm-devel \
		libcurl4-openssl-dev; do
		assert_contains "$output" " $package"
	done
	refute_contains "$output" libbpf
}

@test "a build ends by naming what it left out, and what would bring it back" {
	unpack_tarball source
	printf 'Name: libbpf\nDescription: as on Ubuntu 22.04\nVersion: 0.5.0\n' >libbpf.pc
	source/configure -q PKG_CONFIG_PATH="$PWD" --without-curl ac_cv_header_elfutils_debuginfod_h=no
	run -0 make -s all-local bin_PROGRAMS= lib_LTLIBRARIES=
	assert_contains "$output" 'lock profiling'
	assert_contains "$output" 'needs libbpf 1.0 and clang, but this system has libbpf 0.5.0'
	assert_contains "$output" 'configure was given --without-curl'
	assert_contains "$output" 'Debian, Ubuntu: libdebuginfod-dev'
}
