libcollector_a_SOURCES += \
	daemon/sources/perf_data/deferred_stacks.c \
	daemon/sources/perf_data/event_name.c \
	daemon/sources/perf_data/header.c \
	daemon/sources/perf_data/import.c \
	daemon/sources/perf_data/input.c \
	daemon/sources/perf_data/perf_data.c \
	daemon/sources/perf_data/recording.c \
	daemon/sources/perf_data/stream.c \
	daemon/sources/perf_data/tracing_data.c

check_PROGRAMS += tests/daemon/sources/perf_data/perf_data_test
