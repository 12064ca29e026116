libcollector_a_SOURCES += \
	daemon/collector.c \
	daemon/collector.h \
	daemon/collector_state.h \
	daemon/committer.c \
	daemon/committer.h \
	daemon/handlers.c \
	daemon/inspector/answers.c \
	daemon/inspector/answers.h \
	daemon/inspector/channel.c \
	daemon/inspector/channel.h \
	daemon/inspector/inspector.c \
	daemon/inspector/inspector.h \
	daemon/inspector/questions.c \
	daemon/inspector/questions.h \
	daemon/inspector/sandbox.c \
	daemon/inspector/sandbox.h \
	daemon/inspector/server.c \
	daemon/jit/budget.h \
	daemon/jit/code.c \
	daemon/jit/code.h \
	daemon/jit/jit.c \
	daemon/jit/jit.h \
	daemon/jit/listing.c \
	daemon/jit/listing.h \
	daemon/live.h \
	daemon/live/drain.c \
	daemon/live/drain.h \
	daemon/live/flag_leak.c \
	daemon/live/flag_leak.h \
	daemon/live/ledger.c \
	daemon/live/ledger.h \
	daemon/live/live.c \
	daemon/live/plan.c \
	daemon/live/plan.h \
	daemon/live/probes.c \
	daemon/live/probes.h \
	daemon/live/ring.c \
	daemon/live/ring.h \
	daemon/live/sampler.c \
	daemon/live/sampler.h \
	daemon/namer.c \
	daemon/namer.h \
	daemon/order.c \
	daemon/order.h \
	daemon/place.c \
	daemon/probe.c \
	daemon/probe.h \
	daemon/process/address_map.c \
	daemon/process/address_map.h \
	daemon/process/binary.c \
	daemon/process/binary.h \
	daemon/process/cgroup.c \
	daemon/process/cgroup.h \
	daemon/process/descent.c \
	daemon/process/descent.h \
	daemon/process/finder.c \
	daemon/process/finder.h \
	daemon/process/process.c \
	daemon/process/process.h \
	daemon/process/procfs.c \
	daemon/process/procfs.h \
	daemon/process/shared_file.c \
	daemon/process/shared_file.h \
	daemon/process/unwind_cache.c \
	daemon/process/unwind_cache.h \
	daemon/process/vdso.c \
	daemon/process/vdso.h \
	daemon/record.c \
	daemon/record.h \
	daemon/run_sums.c \
	daemon/run_sums.h \
	daemon/slice.c \
	daemon/slice.h \
	daemon/stack.c \
	daemon/thread.c \
	daemon/thread.h \
	daemon/warnings.c \
	daemon/warnings.h

check_PROGRAMS += tests/unit/addresses tests/unit/backlog tests/unit/records feed-collector
tests_unit_addresses_SOURCES = tests/unit/addresses.c
tests_unit_addresses_LDADD = $(LINK_COLLECTOR) $(CMOCKA_LIBS)
tests_unit_backlog_SOURCES = tests/unit/backlog.c
tests_unit_backlog_LDADD = $(LINK_COLLECTOR) $(CMOCKA_LIBS)
tests_unit_records_SOURCES = tests/unit/records.c
tests_unit_records_LDADD = $(LINK_COLLECTOR) $(CMOCKA_LIBS)
feed_collector_SOURCES = tests/tools/feed-collector.c
feed_collector_LDADD = $(LINK_COLLECTOR)
