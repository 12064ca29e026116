BPF_BUILT += daemon/kernel/symbol_query.bpf.o
BPF_INCLUDED += daemon/kernel/query_slot.h

libcollector_a_SOURCES += \
	daemon/kernel/kallsyms.c daemon/kernel/kallsyms.h \
	daemon/kernel/kernel.c daemon/kernel/kernel.h \
	daemon/kernel/loaded_bpf.c daemon/kernel/loaded_bpf.h \
	daemon/kernel/running.c daemon/kernel/running.h \
	daemon/kernel/symbol_query.h
if HAVE_BPF
libcollector_a_SOURCES += daemon/kernel/symbol_query.c
daemon/kernel/symbol_query.$(OBJEXT): daemon/kernel/symbol_query.bpf.o
else
libcollector_a_SOURCES += daemon/kernel/without_bpf.c
endif
