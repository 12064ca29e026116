lib_LTLIBRARIES += libpc.la
pkginclude_HEADERS = lib/pc/pcprof/pc.h
libpc_la_SOURCES = \
	lib/pc/cell.h \
	lib/pc/line.c \
	lib/pc/line.h \
	lib/pc/machine.h \
	lib/pc/measure.c \
	lib/pc/offer.c \
	lib/pc/private.h \
	lib/pc/protocol.h \
	lib/pc/region.c \
	lib/pc/registry.c \
	lib/pc/setup.c \
	lib/pc/summary.c
# The static library is position-independent too, so that plug-ins can hold it.
libpc_la_CFLAGS = $(AM_CFLAGS) -fPIC -fvisibility=hidden
# A release that adds functions raises the first and last numbers, which keeps libpc.so.1.
# With nodelete, the counters outlast the plug-in that brought the library in.
libpc_la_LDFLAGS = $(AM_LDFLAGS) -version-info 1:0:0 -Wl,-z,nodelete \
	-Wl,--version-script=$(srcdir)/lib/pc/libpc.map
EXTRA_libpc_la_DEPENDENCIES = lib/pc/libpc.map

libcommon_a_SOURCES += lib/pc/line.c
dist_man_MANS += man/libpc.3

pkgconfig_DATA = lib/pc/pcprof.pc
EXTRA_DIST += lib/pc/libpc.map lib/pc/pcprof.pc.in
CLEANFILES += lib/pc/pcprof.pc

lib/pc/pcprof.pc: lib/pc/pcprof.pc.in Makefile
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)sed -e 's|@prefix[@]|$(prefix)|' -e 's|@libdir[@]|$(libdir)|' \
		-e 's|@includedir[@]|$(includedir)|' -e 's|@VERSION[@]|$(VERSION)|' $< >$@
