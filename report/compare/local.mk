libreport_a_SOURCES += \
	report/compare/comparable.c \
	report/compare/compare.c

check_PROGRAMS += tests/report/compare/compare_test
