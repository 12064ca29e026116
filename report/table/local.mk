libreport_a_SOURCES += \
	report/table/grouping.c \
	report/table/json.c \
	report/table/listing.c \
	report/table/listing_records.c \
	report/table/listing_text.c \
	report/table/number_columns.c \
	report/table/owner_columns.c \
	report/table/record_writer.c \
	report/table/report.c \
	report/table/sort_and_cut.c
