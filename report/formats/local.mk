libreport_a_SOURCES += \
	report/formats/both_sides.c \
	report/formats/callgrind.c \
	report/formats/csv.c \
	report/formats/folded.c \
	report/formats/gzip.c \
	report/formats/json.c \
	report/formats/text.c \
	report/formats/xml.c

include report/formats/compiler/local.mk
include report/formats/html/local.mk
include report/formats/pprof/local.mk
include report/formats/timed/local.mk
