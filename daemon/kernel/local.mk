BPF_BUILT += daemon/kernel/symbol_query.bpf.o
BPF_INCLUDED += daemon/kernel/query_slot.h

libcollector_a_SOURCES += \
	daemon/kernel/kallsyms.c \
	daemon/kernel/kernel.c \
	daemon/kernel/loaded_bpf.c \
	daemon/kernel/running.c
if HAVE_BPF
libcollector_a_SOURCES += daemon/kernel/symbol_query.c
daemon/kernel/symbol_query.$(OBJEXT): daemon/kernel/symbol_query.bpf.o
else
libcollector_a_SOURCES += daemon/kernel/without_bpf.c
endif
