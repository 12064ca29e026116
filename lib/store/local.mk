libcommon_a_SOURCES += \
	lib/store/access.c \
	lib/store/annex.c \
	lib/store/annex.h \
	lib/store/coarsen.c \
	lib/store/coarsen.h \
	lib/store/columns.c \
	lib/store/columns.h \
	lib/store/daemonrc.c \
	lib/store/daemonrc.h \
	lib/store/count_order.c \
	lib/store/count_order.h \
	lib/store/database.c \
	lib/store/database.h \
	lib/store/directory.c \
	lib/store/directory.h \
	lib/store/frame_tree.c \
	lib/store/frame_tree.h \
	lib/store/image_rows.c \
	lib/store/limits.h \
	lib/store/move.c \
	lib/store/move.h \
	lib/store/reader.c \
	lib/store/reader.h \
	lib/store/rows.h \
	lib/store/run.c \
	lib/store/run.h \
	lib/store/run_rows.c \
	lib/store/schema.c \
	lib/store/schema.h \
	lib/store/session_file.c \
	lib/store/session_file.h \
	lib/store/side_files.c \
	lib/store/side_files.h \
	lib/store/size_limit.c \
	lib/store/size_limit.h \
	lib/store/slice.h \
	lib/store/slice_pack.c \
	lib/store/slice_rows.c \
	lib/store/slice_unpack.c \
	lib/store/sweep.c \
	lib/store/sweep.h \
	lib/store/tally.c \
	lib/store/tally.h \
	lib/store/time_parse.c \
	lib/store/time_parse.h \
	lib/store/totals.c \
	lib/store/totals.h \
	lib/store/writer.c \
	lib/store/writer.h

check_PROGRAMS += make-session
make_session_SOURCES = tests/tools/make-session.c
make_session_LDADD = $(LINK_COMMON)

check_PROGRAMS += dump-session
dump_session_SOURCES = tests/tools/dump-session.c tests/tools/describe.c tests/tools/describe.h
dump_session_LDADD = $(LINK_COMMON)

STORE_TEST_SOURCES = tests/tools/describe.c tests/tools/describe.h tests/unit/store_fixture.h
check_PROGRAMS += tests/unit/store tests/unit/store_faults tests/unit/store_retention
tests_unit_store_SOURCES = tests/unit/store.c $(STORE_TEST_SOURCES)
tests_unit_store_LDADD = $(LINK_COMMON) $(CMOCKA_LIBS)
tests_unit_store_faults_SOURCES = tests/unit/store_faults.c $(STORE_TEST_SOURCES)
tests_unit_store_faults_LDADD = $(LINK_COMMON) $(CMOCKA_LIBS)
tests_unit_store_retention_SOURCES = tests/unit/store_retention.c $(STORE_TEST_SOURCES)
tests_unit_store_retention_LDADD = $(LINK_COMMON) $(CMOCKA_LIBS)
fuzz_extra_slice = tests/tools/describe.c
