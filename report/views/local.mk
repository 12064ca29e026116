libreport_a_SOURCES += \
	report/views/list.c \
	report/views/rows.c \
	report/views/summary.c \
	report/views/timeline_load.c \
	report/views/timeline_rows.c \
	report/views/timeline_text.c

include report/views/locks/local.mk
include report/views/paths/local.mk
