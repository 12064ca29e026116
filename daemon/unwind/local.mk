libcommon_a_SOURCES += \
	lib/image/cfi.h \
	lib/image/cfi_program.c \
	lib/image/cfi_table.c \
	lib/image/unwind_idioms.c \
	lib/image/unwind_idioms.h \
	lib/image/unwind_rows.c \
	lib/image/unwind_rows.h

libcollector_a_SOURCES += \
	daemon/unwind/machine.c \
	daemon/unwind/machine.h \
	daemon/unwind/unwind.c \
	daemon/unwind/unwind.h
