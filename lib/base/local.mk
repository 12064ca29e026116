libcommon_a_SOURCES += \
	lib/base/buffer.c \
	lib/base/buffer.h \
	lib/base/clock.h \
	lib/base/cursor.h \
	lib/base/error.c \
	lib/base/error.h \
	lib/base/file.c \
	lib/base/file.h \
	lib/base/file_name.c \
	lib/base/file_name.h \
	lib/base/hash.c \
	lib/base/hash.h \
	lib/base/memory.c \
	lib/base/memory.h \
	lib/base/message.c \
	lib/base/message.h \
	lib/base/options.c \
	lib/base/options.h \
	lib/base/parse.c \
	lib/base/parse.h \
	lib/base/pool.c \
	lib/base/pool.h \
	lib/base/sort.c \
	lib/base/sort.h \
	lib/base/table.c \
	lib/base/table.h \
	lib/base/tasks.c \
	lib/base/tasks.h \
	lib/base/text.c \
	lib/base/text.h \
	lib/base/vector.c \
	lib/base/vector.h

check_PROGRAMS += tests/unit/base
tests_unit_base_SOURCES = tests/unit/base.c
tests_unit_base_LDADD = $(LINK_COMMON) $(CMOCKA_LIBS)
