libcommon_a_SOURCES += \
	lib/image/cfi.h \
	lib/image/cfi_program.c \
	lib/image/cfi_table.c \
	lib/image/unwind_arm64.c \
	lib/image/unwind_idioms.c \
	lib/image/unwind_idioms.h \
	lib/image/unwind_rows.c \
	lib/image/unwind_rows.h

libcollector_a_SOURCES += \
	daemon/unwind/isa.c \
	daemon/unwind/isa.h \
	daemon/unwind/unwind.c \
	daemon/unwind/unwind.h

check_PROGRAMS += tests/unit/unwind tests/tools/unwind_steps
tests_unit_unwind_SOURCES = tests/unit/unwind.c
tests_unit_unwind_LDADD = $(LINK_COLLECTOR) $(CMOCKA_LIBS)
tests_tools_unwind_steps_SOURCES = tests/tools/unwind_steps.c
tests_tools_unwind_steps_LDADD = $(LINK_COLLECTOR)
