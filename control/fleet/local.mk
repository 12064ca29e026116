bin_PROGRAMS += pcfleet
pcfleet_SOURCES = control/fleet/pcfleet.c
pcfleet_LDADD = $(LINK_FLEET)
dist_man_MANS += man/pcfleet.1

if HAVE_CURL
noinst_LIBRARIES += libfleet.a
libfleet_a_SOURCES = \
	control/fleet/batches.c \
	control/fleet/batches.h \
	control/fleet/batches_fetch.c \
	control/fleet/entries_fetch.c \
	control/fleet/entries_send.c \
	control/fleet/fleet.h \
	control/fleet/follow.c \
	control/fleet/follow.h \
	control/fleet/names.h \
	control/fleet/names_fetch.c \
	control/fleet/names_send.c \
	control/fleet/pull.c \
	control/fleet/push.c \
	control/fleet/records.h \
	control/fleet/run_records.c \
	control/fleet/run_set.c \
	control/fleet/server.c \
	control/fleet/server.h \
	control/fleet/tables.c \
	control/fleet/tables.h \
	control/fleet/wire.h
LINK_FLEET = libfleet.a $(LINK_COMMON) $(CURL_LIBS)

check_PROGRAMS += tests/unit/fleet
tests_unit_fleet_SOURCES = tests/unit/fleet.c
tests_unit_fleet_LDADD = $(LINK_FLEET) $(CMOCKA_LIBS)
else
LINK_FLEET = $(LINK_COMMON)
endif
