libreport_a_SOURCES += \
	report/formats/callgrind.c \
	report/formats/cutoff.c \
	report/formats/folded.c \
	report/formats/gzip.c \
	report/formats/pprof.c \
	report/formats/stacks.c \
	report/formats/xml.c

include report/formats/html/local.mk
