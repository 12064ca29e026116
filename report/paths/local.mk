libcommon_a_SOURCES += lib/store/path_figures.c lib/store/path_figures.h
libreport_a_SOURCES += \
	report/paths/change.c \
	report/paths/change.h \
	report/paths/data.c \
	report/paths/paths.h \
	report/paths/rows.c \
	report/paths/rows.h \
	report/paths/text.c
