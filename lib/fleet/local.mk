if HAVE_CURL
noinst_LIBRARIES += libfleet.a
libfleet_a_SOURCES = \
	lib/fleet/batches.c \
	lib/fleet/batches_fetch.c \
	lib/fleet/entries_fetch.c \
	lib/fleet/entries_send.c \
	lib/fleet/names_fetch.c \
	lib/fleet/names_send.c \
	lib/fleet/run_records.c \
	lib/fleet/run_set.c \
	lib/fleet/server.c \
	lib/fleet/tables.c
LINK_FLEET = libfleet.a $(LINK_COMMON) $(CURL_LIBS)

check_PROGRAMS += tests/lib/fleet/fleet_test
tests_lib_fleet_fleet_test_LDADD = $(LINK_FLEET) $(CMOCKA_LIBS)
else
LINK_FLEET = $(LINK_COMMON)
endif
