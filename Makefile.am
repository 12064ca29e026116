ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) -I$(top_builddir) \
	$(ELF_CFLAGS) $(SQLITE_CFLAGS) $(ZSTD_CFLAGS) $(SECCOMP_CFLAGS) \
	$(BPF_CFLAGS) $(CURL_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread -Wall -Wextra -Wshadow -Wformat=2 -Wvla \
	-Wstrict-prototypes -Wmissing-prototypes $(WERROR)
AM_LDFLAGS = -Wl,--as-needed

# Compiles NAME.bpf.c, given -c and -o. Every kernel that we support runs version 2 of the
# instruction set. Newer compilers default to version 3, and then emit atomic instructions that
# need Linux 5.12, or 5.18 on arm64.
COMPILE_BPF = $(CLANG) -target bpf -mcpu=v2 -O2 -g -Wall $(WERROR) -D__TARGET_ARCH_$(BPF_ARCH) \
	-I$(top_srcdir) $(BPF_CFLAGS) $(BPF_INCLUDES)

# Each directory's local.mk adds to these.
bin_PROGRAMS =
check_PROGRAMS =
lib_LTLIBRARIES =
dist_man_MANS = man/pcprof.7
nobase_doc_DATA = NEWS README.md $(patsubst $(srcdir)/%,%,\
	$(wildcard $(addprefix $(srcdir)/docs/,*.md *.png tutorial/*.c tutorial/*.png)))
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = LICENSE NEWS README README.md bootstrap .ci/run .clang-format .clang-tidy .shellcheckrc \
	$(addprefix debian/,changelog control copyright postrm rules source/format)
EXTRA_DIST += $(shell cd $(srcdir) && find control daemon events lib report -name '*.h' \
	-not -path '*/node_modules/*')
noinst_LIBRARIES = libcommon.a libevents.a libcollector.a libreport.a
libcommon_a_SOURCES =
libevents_a_SOURCES =
libcollector_a_SOURCES =
libreport_a_SOURCES =

# What a program links to use a layer and those below it. With --as-needed, a program loads only
# the libraries that it calls.
# The loader searches libraries in this order, and most symbols that it binds are SQLite's or libc's.
LINK_COMMON = libcommon.a $(SQLITE_LIBS) -lc $(ELF_LIBS) $(IBERTY_LIBS) $(ZSTD_LIBS) \
	$(DEFLATE_LIBS) $(ZYDIS_LIBS) -lm
LINK_EVENTS = libevents.a $(LINK_COMMON) $(PFM_LIBS)
LINK_COLLECTOR = libcollector.a $(LINK_EVENTS) $(SECCOMP_LIBS) $(BPF_LIBS)
LINK_REPORT = libreport.a $(LINK_COMMON)

include lib/local.mk
include events/local.mk
include daemon/local.mk
include control/local.mk
include report/local.mk
include completion/local.mk
include tests/local.mk
include tests/fuzz/local.mk
include tests/bench/local.mk

all-local: $(bin_PROGRAMS) $(lib_LTLIBRARIES)
	@if test -s left-out.txt; then \
		echo 'Left out of this build:'; cat left-out.txt; \
		echo 'Once that is mended, run ./bootstrap build or configure again.'; \
	fi >&2

DISTCLEANFILES = left-out.txt

# All of docs/ and tests/, less what a build inside the source tree leaves there.
dist-hook:
	tar -C $(srcdir) -c --mode=u+w $(addprefix --exclude=,$(check_PROGRAMS) $(EXTRA_PROGRAMS) \
		$(noinst_PROGRAMS) '*.o' '*~' .deps .dirstamp .libs node_modules) docs tests | \
		tar -C $(distdir) -x --skip-old-files
