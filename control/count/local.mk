bin_PROGRAMS += pccount
pccount_SOURCES = \
	control/count/meters.c \
	control/count/meters.h \
	control/count/output.c \
	control/count/output.h \
	control/count/pccount.c \
	control/count/reading.c \
	control/count/reading.h
pccount_LDADD = libcontrol.a $(LINK_EVENTS)
dist_man_MANS += man/pccount.1

check_PROGRAMS += tests/unit/count
tests_unit_count_SOURCES = tests/unit/count.c control/count/output.c control/count/reading.c
tests_unit_count_LDADD = $(LINK_EVENTS) $(CMOCKA_LIBS)
