libcommon_a_SOURCES += \
	lib/image/candidate_paths.c \
	lib/image/debug_package.c \
	lib/image/debuginfod.c \
	lib/image/demangle.c \
	lib/image/functions.c \
	lib/image/locate.c \
	lib/image/manglings.c \
	lib/image/shorten.c

check_PROGRAMS += tests/lib/image/demangle_test
check_PROGRAMS += tests/lib/image/elf_image_test
check_PROGRAMS += tests/lib/image/inflate_test
check_PROGRAMS += tests/tools/symbolize

include lib/image/elf/local.mk
include lib/image/dwarf/local.mk
include lib/image/unwind/local.mk
include lib/image/code/local.mk
