AC_PREREQ([2.69])
AC_INIT([pcprof], [1.0.0])
AC_CONFIG_SRCDIR([lib/base/error.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
LT_INIT
PKG_PROG_PKG_CONFIG

PKG_CHECK_MODULES([ELF], [libdw libelf liblzma])
PKG_CHECK_MODULES([SQLITE], [sqlite3])
PKG_CHECK_MODULES([ZLIB], [zlib])
PKG_CHECK_MODULES([ZSTD], [libzstd])
PKG_CHECK_MODULES([CMOCKA], [cmocka])
PKG_CHECK_MODULES([BPF], [libbpf], [AC_DEFINE([HAVE_BPF], [1], [Lock and path probes are built.])])
PKG_CHECK_MODULES([CURL], [libcurl], [AC_DEFINE([HAVE_CURL], [1], [pcfleet is built.])])
AC_DEFINE([HAVE_DEBUGINFOD], [1], [libdebuginfod can be loaded.])
AC_SUBST([PFM_LIBS], [-lpfm])
AC_SUBST([IBERTY_LIBS], [-liberty])
AC_SUBST([CLANG], [clang])
AM_CONDITIONAL([HAVE_BPF], [true])
AM_CONDITIONAL([HAVE_CURL], [true])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
