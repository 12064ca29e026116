LOCK_BPF_BUILT = \
	daemon/sources/locks/acquisitions.bpf.o \
	daemon/sources/locks/contention.bpf.o \
	daemon/sources/locks/futexes.bpf.o
BPF_BUILT += $(LOCK_BPF_BUILT) tests/daemon/sources/locks/lock_pairing.bpf.o
BPF_INCLUDED += daemon/sources/locks/tables.h daemon/sources/locks/waits.bpf.h

if HAVE_BPF
libcollector_a_SOURCES += \
	daemon/sources/locks/attribute.c \
	daemon/sources/locks/callers.c \
	daemon/sources/locks/instruments.c \
	daemon/sources/locks/locks.c \
	daemon/sources/locks/registry.c
daemon/sources/locks/instruments.$(OBJEXT): $(LOCK_BPF_BUILT)

check_PROGRAMS += tests/daemon/sources/locks/lock_pairing_test
tests/daemon/sources/locks/lock_pairing_test.$(OBJEXT): tests/daemon/sources/locks/lock_pairing.bpf.o
tests/daemon/sources/locks/lock_pairing.bpf.o: daemon/sources/locks/contention.bpf.c
else
libcollector_a_SOURCES += daemon/sources/locks/without_bpf.c
endif
