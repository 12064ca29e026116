libreport_a_SOURCES += \
	report/views/paths/change.c \
	report/views/paths/records.c \
	report/views/paths/rows.c \
	report/views/paths/text.c
