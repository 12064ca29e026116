BPF_BUILT += daemon/sources/waits/scheduler.bpf.o
BPF_INCLUDED += daemon/sources/waits/wake_up.h

libcollector_a_SOURCES += \
	daemon/sources/waits/account.c \
	daemon/sources/waits/causes.c \
	daemon/sources/waits/census.c \
	daemon/sources/waits/poller.c \
	daemon/sources/waits/replay.c \
	daemon/sources/waits/snapshot.c \
	daemon/sources/waits/streams.c \
	daemon/sources/waits/waits.c

if HAVE_BPF
libcollector_a_SOURCES += daemon/sources/waits/scheduler.c
daemon/sources/waits/scheduler.$(OBJEXT): daemon/sources/waits/scheduler.bpf.o
else
libcollector_a_SOURCES += daemon/sources/waits/without_bpf.c
endif
