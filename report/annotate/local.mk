libreport_a_SOURCES += \
	report/annotate/annotation.c \
	report/annotate/assembly_view.c \
	report/annotate/jumps.c \
	report/annotate/mirror.c \
	report/annotate/objdump.c \
	report/annotate/operands.c \
	report/annotate/source_access.c \
	report/annotate/source_file.c \
	report/annotate/source_view.c
