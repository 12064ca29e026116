libcollector_a_SOURCES += \
	daemon/process/address_map.c \
	daemon/process/binary.c \
	daemon/process/cgroup.c \
	daemon/process/command.c \
	daemon/process/descent.c \
	daemon/process/elf_questions.c \
	daemon/process/finder.c \
	daemon/process/interpreters.c \
	daemon/process/moved_code.c \
	daemon/process/process.c \
	daemon/process/procfs.c \
	daemon/process/procfs_maps.c \
	daemon/process/shared_file.c \
	daemon/process/threads.c \
	daemon/process/unwind_cache.c \
	daemon/process/vdso.c

check_PROGRAMS += tests/daemon/process/addresses_test tests/daemon/process/commands_test
