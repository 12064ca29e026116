LOCK_BPF_BUILT = \
	daemon/locks/acquisitions.bpf.o \
	daemon/locks/contention.bpf.o \
	daemon/locks/futexes.bpf.o
BPF_BUILT += $(LOCK_BPF_BUILT) tests/unit/lock_pairing.bpf.o
BPF_INCLUDED += daemon/locks/tables.h daemon/locks/waits.bpf.h

libcommon_a_SOURCES += lib/store/lock_properties.h
libcollector_a_SOURCES += daemon/locks/locks.h
if HAVE_BPF
libcollector_a_SOURCES += \
	daemon/locks/attribute.c daemon/locks/attribute.h \
	daemon/locks/callers.c daemon/locks/callers.h \
	daemon/locks/instruments.c daemon/locks/instruments.h \
	daemon/locks/locks.c \
	daemon/locks/registry.c daemon/locks/registry.h
daemon/locks/instruments.$(OBJEXT): $(LOCK_BPF_BUILT)

check_PROGRAMS += tests/unit/lock_pairing
tests_unit_lock_pairing_SOURCES = tests/unit/lock_pairing.c
tests_unit_lock_pairing_LDADD = $(LINK_COLLECTOR) $(CMOCKA_LIBS)
tests/unit/lock_pairing.$(OBJEXT): tests/unit/lock_pairing.bpf.o
tests/unit/lock_pairing.bpf.o: daemon/locks/contention.bpf.c
else
libcollector_a_SOURCES += daemon/locks/without_bpf.c
endif
