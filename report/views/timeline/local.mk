libreport_a_SOURCES += \
	report/views/timeline/lanes.c \
	report/views/timeline/load.c \
	report/views/timeline/records.c \
	report/views/timeline/text.c
