BPF_BUILT += daemon/sources/paths/paths.bpf.o
BPF_INCLUDED += daemon/sources/paths/tables.h lib/image/code/probe_roles.h

libcollector_a_SOURCES += \
	daemon/sources/paths/operand.c \
	daemon/sources/paths/sites.c \
	daemon/sources/paths/spec.c
if HAVE_BPF
libcollector_a_SOURCES += \
	daemon/sources/paths/attachment.c \
	daemon/sources/paths/cost.c \
	daemon/sources/paths/paths.c \
	daemon/sources/paths/route.c \
	daemon/sources/paths/totals.c
daemon/sources/paths/totals.$(OBJEXT): daemon/sources/paths/paths.bpf.o
else
libcollector_a_SOURCES += daemon/sources/paths/without_bpf.c
endif

check_PROGRAMS += tests/daemon/sources/paths/paths_test
