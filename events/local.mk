libevents_a_SOURCES += \
	events/builtin.c \
	events/catalog.c \
	events/cpu.c \
	events/events.c \
	events/lookup.c \
	events/machine.c \
	events/open.c \
	events/pfm.c \
	events/spec.c \
	events/tracepoint.c

bin_PROGRAMS += pchelp
pchelp_SOURCES = events/help/listing.c events/help/pchelp.c
pchelp_LDADD = $(LINK_EVENTS)
dist_man_MANS += man/pchelp.1

check_PROGRAMS += tests/events/events_test
