libreport_a_SOURCES += \
	report/compare.h \
	report/escape.c \
	report/escape.h \
	report/listing.h \
	report/profile.h \
	report/report.h \
	report/settings.h \
	report/spec.h
