# A library, so that the tests and the fuzzer can read recordings too.
noinst_LIBRARIES += libimport.a
libimport_a_SOURCES = \
	control/import/event_name.c \
	control/import/event_name.h \
	control/import/header.c \
	control/import/header.h \
	control/import/import.c \
	control/import/import.h \
	control/import/input.c \
	control/import/input.h \
	control/import/perf_data.c \
	control/import/perf_data.h \
	control/import/progress_bar.c \
	control/import/progress_bar.h \
	control/import/recording.c \
	control/import/recording.h \
	control/import/stream.c \
	control/import/stream.h

bin_PROGRAMS += pcimport
pcimport_SOURCES = control/import/pcimport.c
pcimport_LDADD = libimport.a libcontrol.a $(LINK_COLLECTOR)
dist_man_MANS += man/pcimport.1

check_PROGRAMS += tests/unit/perf_data
tests_unit_perf_data_SOURCES = tests/unit/perf_data.c tests/unit/perf_file.h
tests_unit_perf_data_LDADD = libimport.a $(LINK_COLLECTOR) $(CMOCKA_LIBS)
