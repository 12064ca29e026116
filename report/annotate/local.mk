libreport_a_SOURCES += \
	report/annotate/source_file.c report/annotate/source_file.h
