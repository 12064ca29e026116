bin_PROGRAMS += pccount
pccount_SOURCES = \
	control/pccount/meters.c \
	control/pccount/output.c \
	control/pccount/pccount.c \
	control/pccount/reading.c \
	control/pccount/summary.c
pccount_LDADD = libcontrol.a $(LINK_EVENTS)
dist_man_MANS += man/pccount.1

check_PROGRAMS += tests/control/pccount/count_test
tests_control_pccount_count_test_SOURCES = \
	tests/control/pccount/count_test.c control/pccount/output.c control/pccount/reading.c \
	control/pccount/summary.c
