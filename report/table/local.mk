libreport_a_SOURCES += \
	report/table/arranging.c \
	report/table/figures.c \
	report/table/grouping.c \
	report/table/listing.c \
	report/table/sheet.c
