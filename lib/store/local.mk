libcommon_a_SOURCES += \
	lib/store/file/access.c \
	lib/store/file/database.c \
	lib/store/file/directory.c \
	lib/store/file/schema.c \
	lib/store/file/session_file.c \
	lib/store/file/side_files.c \
	lib/store/file/unpushed.c \
	lib/store/frame_tree.c \
	lib/store/packing/columns.c \
	lib/store/packing/count_order.c \
	lib/store/packing/details_pack.c \
	lib/store/packing/details_unpack.c \
	lib/store/packing/slice_pack.c \
	lib/store/packing/slice_unpack.c \
	lib/store/path_figures.c \
	lib/store/retention/coarsen.c \
	lib/store/retention/size_limit.c \
	lib/store/retention/sweep.c \
	lib/store/rows/image_rows.c \
	lib/store/rows/run_rows.c \
	lib/store/rows/slice_rows.c \
	lib/store/rows/summary.c \
	lib/store/rows/task_rows.c \
	lib/store/rows/totals.c \
	lib/store/run.c \
	lib/store/session/annex.c \
	lib/store/session/draft.c \
	lib/store/session/duplicates.c \
	lib/store/session/inquiry.c \
	lib/store/session/move.c \
	lib/store/session/reader.c \
	lib/store/session/upgrade.c \
	lib/store/session/writer.c \
	lib/store/tally.c \
	lib/store/time_parse.c \
	lib/store/timeline.c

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

check_PROGRAMS += tests/lib/store/store_summary_test
tests_lib_store_store_summary_test_SOURCES = tests/lib/store/store_summary_test.c tests/tools/describe.c
tests_lib_store_store_summary_test_LDADD = $(LINK_COMMON) $(CMOCKA_LIBS)

check_PROGRAMS += tests/lib/store/store_details_test
tests_lib_store_store_details_test_SOURCES = tests/lib/store/store_details_test.c tests/tools/describe.c
tests_lib_store_store_details_test_LDADD = $(LINK_COMMON) $(CMOCKA_LIBS)
