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
