libcollector_a_SOURCES += \
	daemon/unwind/isa.c \
	daemon/unwind/red_zone.c \
	daemon/unwind/step.c \
	daemon/unwind/unwind.c

check_PROGRAMS += tests/daemon/unwind/unwind_test
check_PROGRAMS += tests/tools/unwind_steps
