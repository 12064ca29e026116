BPF_BUILT += daemon/paths/paths.bpf.o
BPF_INCLUDED += daemon/paths/tables.h

libcollector_a_SOURCES += \
	daemon/paths/board.c daemon/paths/board.h \
	daemon/paths/counters.c daemon/paths/counters.h \
	daemon/paths/files.c daemon/paths/files.h \
	daemon/paths/intake.c daemon/paths/intake.h \
	daemon/paths/membership.c daemon/paths/membership.h \
	daemon/paths/operand.c daemon/paths/operand.h \
	daemon/paths/paths.h \
	daemon/paths/reading.c daemon/paths/reading.h \
	daemon/paths/search.c daemon/paths/search.h \
	daemon/paths/sites.c daemon/paths/sites.h \
	daemon/paths/spec.c daemon/paths/spec.h
if HAVE_BPF
libcollector_a_SOURCES += \
	daemon/paths/attachment.c daemon/paths/attachment.h \
	daemon/paths/cost.c daemon/paths/cost.h \
	daemon/paths/paths.c \
	daemon/paths/route.c daemon/paths/route.h \
	daemon/paths/totals.c daemon/paths/totals.h
daemon/paths/totals.$(OBJEXT): daemon/paths/paths.bpf.o
else
libcollector_a_SOURCES += daemon/paths/without_bpf.c
endif

check_PROGRAMS += tests/unit/paths
tests_unit_paths_SOURCES = tests/unit/paths.c
tests_unit_paths_LDADD = $(LINK_COLLECTOR) $(CMOCKA_LIBS)
