libevents_a_SOURCES += \
	events/builtin.c \
	events/builtin.h \
	events/catalog.c \
	events/catalog.h \
	events/cpu.c \
	events/cpu.h \
	events/events.c \
	events/events.h \
	events/lookup.c \
	events/lookup.h \
	events/machine.c \
	events/machine.h \
	events/open.c \
	events/open.h \
	events/pfm.c \
	events/pfm.h \
	events/spec.c \
	events/spec.h

bin_PROGRAMS += pchelp
pchelp_SOURCES = events/help/listing.c events/help/listing.h events/help/pchelp.c
pchelp_LDADD = $(LINK_EVENTS)
dist_man_MANS += man/pchelp.1

check_PROGRAMS += tests/unit/events
tests_unit_events_SOURCES = tests/unit/events.c
tests_unit_events_LDADD = $(LINK_EVENTS) $(CMOCKA_LIBS)
