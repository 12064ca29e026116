libcommon_a_SOURCES += \
	lib/image/elf/archive_member.c \
	lib/image/elf/debug_file.c \
	lib/image/elf/dwarf_sections.c \
	lib/image/elf/elf_file.c \
	lib/image/elf/elf_image.c \
	lib/image/elf/elf_symbols.c \
	lib/image/elf/exports.c \
	lib/image/elf/go_table.c \
	lib/image/elf/image_layout.c \
	lib/image/elf/inflate.c \
	lib/image/elf/load_symbols.c \
	lib/image/elf/loader_view.c \
	lib/image/elf/plt.c \
	lib/image/elf/symbol_table.c \
	lib/image/elf/vdso.c
