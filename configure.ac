AC_PREREQ([2.69])
AC_INIT([pcprof], [2.0.0])
AC_CONFIG_SRCDIR([lib/base/error.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_CANONICAL_HOST
AS_CASE([$host],
	[x86_64-*linux*], [BPF_ARCH=x86],
	[aarch64-*linux*], [BPF_ARCH=arm64],
	[AC_MSG_ERROR([pcprof runs on Linux, on x86-64 and arm64; this is $host])])
AC_SUBST([BPF_ARCH])

AC_PROG_CC
: "${ARFLAGS=cr}" "${AR_FLAGS=cr}"
AC_SUBST([ARFLAGS])
AM_PROG_AR
LT_INIT
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [PC_MISSING([pkg-config], [pkg-config], [pkgconf-pkg-config])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror])
AC_SUBST([WERROR])

PC_DIRECTORY([systemdsystemunitdir], [${prefix}/lib/systemd/system], [the systemd unit])
PC_DIRECTORY([pkgconfigdir], [${libdir}/pkgconfig], [the pkg-config file])
PC_DIRECTORY([bashcompletiondir], [${datadir}/bash-completion/completions], [bash completion])

dnl Required libraries.
PC_REQUIRE_MODULE([libdw], [libdw-dev], [elfutils-devel])
PC_REQUIRE_MODULE([libelf], [libelf-dev], [elfutils-libelf-devel])
PC_REQUIRE_MODULE([liblzma], [liblzma-dev], [xz-devel])
PKG_CHECK_MODULES([ELF], [libdw libelf liblzma], [], [:])
PKG_CHECK_MODULES([SQLITE], [sqlite3 >= 3.31], [],
	[PC_MISSING([SQLite 3.31 or later], [libsqlite3-dev], [sqlite-devel])])
PKG_CHECK_MODULES([ZSTD], [libzstd], [], [PC_MISSING([libzstd], [libzstd-dev], [libzstd-devel])])
PKG_CHECK_MODULES([SECCOMP], [libseccomp >= 2.5], [],
	[PC_MISSING([libseccomp 2.5 or later], [libseccomp-dev], [libseccomp-devel])])

PKG_CHECK_MODULES([CURSES], [ncursesw], [],
	[PC_MISSING([ncursesw], [libncurses-dev], [ncurses-devel])])

dnl Older releases of libdeflate have no pkg-config file.
AC_CHECK_HEADER([libdeflate.h],
	[AC_CHECK_LIB([deflate], [libdeflate_zlib_decompress], [AC_SUBST([DEFLATE_LIBS], [-ldeflate])])])
AS_IF([test -z "$DEFLATE_LIBS"], [PC_MISSING([libdeflate], [libdeflate-dev], [libdeflate-devel])])

AC_CHECK_HEADER([perfmon/pfmlib_perf_event.h],
	[AC_CHECK_LIB([pfm], [pfm_get_os_event_encoding], [AC_SUBST([PFM_LIBS], [-lpfm])])])
AS_IF([test -z "$PFM_LIBS"], [PC_MISSING([libpfm4], [libpfm4-dev], [libpfm-devel])])

dnl Debian has the header in a directory of its own; Fedora does not.
AC_CHECK_HEADERS([libiberty/demangle.h demangle.h],
	[AC_CHECK_LIB([iberty], [cplus_demangle], [AC_SUBST([IBERTY_LIBS], [-liberty])])
	 break],
	[], [#define HAVE_DECL_BASENAME 1])
AS_IF([test -z "$IBERTY_LIBS"], [PC_MISSING([libiberty], [libiberty-dev], [binutils-devel])])

dnl Optional libraries.
PC_OPTION([bpf], [leave out lock and path probes])
AS_IF([test "$with_bpf" != no],
	[PKG_CHECK_MODULES([BPF], [libbpf >= 1.0], [PC_CHECK_BPF_COMPILER([have_bpf=yes])],
		[PKG_CHECK_EXISTS([libbpf], [pc_bpf_found="libbpf `$PKG_CONFIG --modversion libbpf`"])])])
PC_SETTLE_OPTION([bpf], [lock profiling, path probes and all else that uses BPF],
	[libbpf 1.0 and clang], [libbpf-dev clang], [libbpf-devel clang])
AS_IF([test "$have_bpf" = yes],
	[AC_DEFINE([HAVE_BPF], [1], [Lock and path probes are built.])], [BPF_CFLAGS= BPF_LIBS=])
AM_CONDITIONAL([HAVE_BPF], [test "$have_bpf" = yes])

dnl Zydis decodes x86-64 instructions. Those of arm64 all have one size, and need no library.
dnl ZydisDecoderDecodeFull is new in version 4, whose interface differs from that of version 3.
PC_OPTION([zydis], [leave out what needs x86-64 instructions decoded])
AS_IF([test "$host_cpu" = x86_64], [
	AS_IF([test "$with_zydis" != no],
		[AC_CHECK_HEADER([Zydis/Zydis.h],
			[AC_CHECK_LIB([Zydis], [ZydisDecoderDecodeFull], [have_zydis=yes],
				[pc_zydis_found="an older Zydis"])])])
	PC_SETTLE_OPTION([zydis], [path probes on functions, and stacks through assembly], [Zydis 4], [libzydis-dev], [zydis-devel])])
AS_IF([test "$have_zydis" = yes],
	[AC_DEFINE([HAVE_ZYDIS], [1], [x86-64 instructions can be decoded.])
	 AC_SUBST([ZYDIS_LIBS], [-lZydis])])
AM_CONDITIONAL([HAVE_ZYDIS], [test "$have_zydis" = yes])

PC_OPTION([curl], [leave out pcfleet's connection to ClickHouse])
AS_IF([test "$with_curl" != no], [PKG_CHECK_MODULES([CURL], [libcurl], [have_curl=yes], [:])])
PC_SETTLE_OPTION([curl], [pushing to and pulling from ClickHouse], [libcurl],
	[libcurl4-openssl-dev], [libcurl-devel])
AS_IF([test "$have_curl" = yes], [AC_DEFINE([HAVE_CURL], [1], [pcfleet can reach a server.])])
AM_CONDITIONAL([HAVE_CURL], [test "$have_curl" = yes])

dnl The library is loaded when it is asked for, so the build needs only its header.
PC_OPTION([debuginfod], [leave out fetching debug information])
AS_IF([test "$with_debuginfod" != no],
	[AC_CHECK_HEADER([elfutils/debuginfod.h], [have_debuginfod=yes])])
PC_SETTLE_OPTION([debuginfod], [fetching debug files with --debuginfod], [libdebuginfod],
	[libdebuginfod-dev], [elfutils-debuginfod-client-devel])
AS_IF([test "$have_debuginfod" = yes],
	[AC_DEFINE([HAVE_DEBUGINFOD], [1], [libdebuginfod can be loaded.])])
AC_SEARCH_LIBS([dlopen], [dl])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

PC_STOP_IF_MISSING
dnl make shows this as its last words, where a quiet or long-past configure cannot hide it.
printf %s "$pc_left_out" >left-out.txt
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
