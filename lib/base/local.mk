libcommon_a_SOURCES += \
	lib/base/buffer.c \
	lib/base/cache.c \
	lib/base/clock.c \
	lib/base/error.c \
	lib/base/file.c \
	lib/base/file_name.c \
	lib/base/hash.c \
	lib/base/memory.c \
	lib/base/message.c \
	lib/base/options.c \
	lib/base/output_file.c \
	lib/base/parse.c \
	lib/base/pool.c \
	lib/base/scratch.c \
	lib/base/sort.c \
	lib/base/table.c \
	lib/base/tasks.c \
	lib/base/text.c \
	lib/base/thread.c \
	lib/base/vector.c

check_PROGRAMS += tests/lib/base/base_test
check_PROGRAMS += tests/lib/base/cache_test
