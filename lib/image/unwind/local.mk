libcommon_a_SOURCES += \
	lib/image/unwind/arm64_flow.c \
	lib/image/unwind/call_sites.c \
	lib/image/unwind/cfi_program.c \
	lib/image/unwind/cfi_table.c \
	lib/image/unwind/unwind_idioms.c \
	lib/image/unwind/unwind_rows.c \
	lib/image/unwind/unwind_tables.c
