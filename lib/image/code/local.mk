libcommon_a_SOURCES += \
	lib/image/code/blocks.c \
	lib/image/code/boundaries.c \
	lib/image/code/function_probes.c \
	lib/image/code/instruction.c \
	lib/image/code/linked_program.c \
	lib/image/code/probe_points.c \
	lib/image/code/way_out.c

check_PROGRAMS += tests/lib/image/code/instruction_test
