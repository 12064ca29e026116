libreport_a_SOURCES += \
	report/export/call_tree.c \
	report/export/call_tree.h \
	report/export/callgrind.c \
	report/export/cutoff.c \
	report/export/cutoff.h \
	report/export/export.h \
	report/export/folded.c \
	report/export/gzip.c \
	report/export/gzip.h \
	report/export/pprof.c \
	report/export/protobuf.h \
	report/export/stacks.c \
	report/export/stacks.h \
	report/export/xml.c
