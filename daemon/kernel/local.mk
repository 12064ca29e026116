libcollector_a_SOURCES += \
	daemon/kernel/kallsyms.c \
	daemon/kernel/kallsyms_cache.c \
	daemon/kernel/kernel.c \
	daemon/kernel/loaded_bpf.c \
	daemon/kernel/running.c

check_PROGRAMS += tests/daemon/kernel/kernel_test
