libreport_a_SOURCES += \
	report/arranging.c \
	report/caveats.c \
	report/caveats.h \
	report/columns.c \
	report/columns.h \
	report/command_line.c \
	report/command_line.h \
	report/comparable.c \
	report/comparable.h \
	report/compare.c \
	report/compare.h \
	report/dispatch.c \
	report/dispatch.h \
	report/empty.c \
	report/escape.c \
	report/escape.h \
	report/figures.c \
	report/figures.h \
	report/grouping.c \
	report/heap.c \
	report/heap.h \
	report/list.c \
	report/listing.c \
	report/listing.h \
	report/naming.c \
	report/naming.h \
	report/patterns.c \
	report/patterns.h \
	report/profile.c \
	report/profile.h \
	report/remarks.c \
	report/report.h \
	report/rows.c \
	report/selection.c \
	report/selection.h \
	report/sessions.c \
	report/sessions.h \
	report/settings.c \
	report/settings.h \
	report/sheet.c \
	report/sheet.h \
	report/sources.c \
	report/spec.c \
	report/spec.h \
	report/stack_coverage.c \
	report/stack_coverage.h \
	report/summary.c \
	report/timeline.c \
	report/timeline.h \
	report/timeline_load.c \
	report/timeline_load.h \
	report/timeline_rows.c \
	report/timeline_text.c \
	report/times.c \
	report/times.h \
	report/truncation.c \
	report/truncation.h \
	report/views.h \
	report/watch.c \
	report/watch.h

bin_PROGRAMS += pcreport
pcreport_SOURCES = report/pcreport.c
pcreport_LDADD = $(LINK_REPORT)
dist_man_MANS += man/pcreport.1

check_PROGRAMS += tests/unit/compare
tests_unit_compare_SOURCES = tests/unit/compare.c
tests_unit_compare_LDADD = $(LINK_REPORT) $(CMOCKA_LIBS)
