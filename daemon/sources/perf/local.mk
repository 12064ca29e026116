libcollector_a_SOURCES += \
	daemon/sources/perf/counter_check.c \
	daemon/sources/perf/drain.c \
	daemon/sources/perf/exec_watch.c \
	daemon/sources/perf/flag_leak.c \
	daemon/sources/perf/perf.c \
	daemon/sources/perf/plan.c \
	daemon/sources/perf/ring.c \
	daemon/sources/perf/sampler.c \
	daemon/sources/perf/unsampled.c
