# Checks that go on after a failure, so that one run of configure names all that is missing.

# PC_MISSING(WHAT, DEBIAN-PACKAGE, FEDORA-PACKAGE)
AC_DEFUN([PC_MISSING], [
pc_missing="$pc_missing${pc_missing:+, }$1"
pc_debian="$pc_debian $2"
pc_fedora="$pc_fedora $3"])

# PC_REQUIRE_MODULE(MODULE, DEBIAN-PACKAGE, FEDORA-PACKAGE)
AC_DEFUN([PC_REQUIRE_MODULE], [PKG_CHECK_EXISTS([$1], [], [PC_MISSING([$1], [$2], [$3])])])

# PC_OPTION(NAME, HELP): sets with_NAME to yes, no or auto.
AC_DEFUN([PC_OPTION], [
AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [$2])], [], [with_$1=auto])
have_$1=no])

# PC_SETTLE_OPTION(NAME, FEATURE, NEEDS, DEBIAN-PACKAGES, FEDORA-PACKAGES): after --with-NAME, its
# absence is an error. Otherwise it is added to $pc_left_out, with what would bring it back. If what
# is installed is too old, set pc_NAME_found to its name and version first.
AC_DEFUN([PC_SETTLE_OPTION], [
AS_CASE([$with_$1:$have_$1:$pc_$1_found],
	[*:yes:*], [],
	[yes:no:*], [PC_MISSING([$3], [$4], [$5])],
	[no:no:*], [PC_LEAVE_OUT([$2], [configure was given --without-$1])],
	[auto:no:], [PC_LEAVE_OUT([$2], [install $3 (Debian, Ubuntu: $4; Fedora: $5)])],
	[PC_LEAVE_OUT([$2], [needs $3, but this system has $pc_$1_found; Debian 12 and Ubuntu 24.04 are new enough])])])

# PC_LEAVE_OUT(FEATURE, REMEDY)
AC_DEFUN([PC_LEAVE_OUT], [pc_left_out="$pc_left_out  $1: $2
"])

# PC_DIRECTORY(VARIABLE, DEFAULT, WHAT): --without-VARIABLE empties it, which installs nothing.
AC_DEFUN([PC_DIRECTORY], [
AC_ARG_WITH([$1], [AS_HELP_STRING([--with-$1=DIR], [where to install $3])], [], [with_$1=yes])
AS_CASE([$with_$1], [yes], [$1='$2'], [no], [$1=], [$1=$with_$1])
AC_SUBST([$1])])

AC_DEFUN([PC_STOP_IF_MISSING], [
AS_IF([test -n "$pc_missing"], [AC_MSG_ERROR([not found: $pc_missing
  Debian, Ubuntu:  sudo apt install$pc_debian
  Fedora:          sudo dnf install$pc_fedora])])])

# PC_CHECK_BPF_COMPILER(IF-FOUND): sets CLANG and BPF_INCLUDES. The BPF target knows no system
# directories, so it borrows those of the C compiler, which is right in a cross build too.
AC_DEFUN([PC_CHECK_BPF_COMPILER], [
AC_ARG_VAR([CLANG], [compiler for BPF programs])
AC_CHECK_PROGS([CLANG], [clang], [false])
BPF_INCLUDES=`LC_ALL=C $CC $CPPFLAGS -v -E -x c /dev/null 2>&1 |
	sed -n '/^#include <.*starts here/,/^End of search/s/^ /-idirafter /p' | tr '\n' ' '`
AC_SUBST([BPF_INCLUDES])
AC_MSG_CHECKING([whether $CLANG compiles BPF programs])
printf '#include <linux/bpf.h>\n#include <bpf/bpf_helpers.h>\n' >conftest.c
AS_IF([$CLANG -target bpf $BPF_CFLAGS $BPF_INCLUDES -c conftest.c -o conftest.o 2>&AS_MESSAGE_LOG_FD],
	[AC_MSG_RESULT([yes]); $1], [AC_MSG_RESULT([no])])
rm -f conftest.c conftest.o])
