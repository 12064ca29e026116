libcommon_a_SOURCES += \
	lib/store/access.c \
	lib/store/annex.c \
	lib/store/coarsen.c \
	lib/store/columns.c \
	lib/store/count_order.c \
	lib/store/database.c \
	lib/store/directory.c \
	lib/store/frame_tree.c \
	lib/store/image_rows.c \
	lib/store/move.c \
	lib/store/path_figures.c \
	lib/store/reader.c \
	lib/store/run.c \
	lib/store/run_rows.c \
	lib/store/schema.c \
	lib/store/session_file.c \
	lib/store/side_files.c \
	lib/store/size_limit.c \
	lib/store/slice_pack.c \
	lib/store/slice_rows.c \
	lib/store/slice_unpack.c \
	lib/store/sweep.c \
	lib/store/tally.c \
	lib/store/time_parse.c \
	lib/store/totals.c \
	lib/store/writer.c

check_PROGRAMS += make-session dump-session
make_session_SOURCES = tests/tools/make-session.c
make_session_LDADD = $(LINK_COMMON)
dump_session_SOURCES = tests/tools/dump-session.c tests/tools/describe.c
dump_session_LDADD = $(LINK_COMMON)
fuzz_extra_slice = tests/tools/describe.c

check_PROGRAMS += tests/lib/store/store_test
tests_lib_store_store_test_SOURCES = tests/lib/store/store_test.c tests/tools/describe.c
tests_lib_store_store_test_LDADD = $(LINK_COMMON) $(CMOCKA_LIBS)

check_PROGRAMS += tests/lib/store/store_faults_test
tests_lib_store_store_faults_test_SOURCES = tests/lib/store/store_faults_test.c tests/tools/describe.c
tests_lib_store_store_faults_test_LDADD = $(LINK_COMMON) $(CMOCKA_LIBS)

check_PROGRAMS += tests/lib/store/store_retention_test
tests_lib_store_store_retention_test_SOURCES = tests/lib/store/store_retention_test.c tests/tools/describe.c
tests_lib_store_store_retention_test_LDADD = $(LINK_COMMON) $(CMOCKA_LIBS)
