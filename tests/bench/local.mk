BENCH_TOOLS = tests/bench/floor tests/bench/libpc tests/bench/stopwatch
EXTRA_PROGRAMS = $(BENCH_TOOLS)
CLEANFILES += $(BENCH_TOOLS)
tests_bench_floor_SOURCES = tests/bench/floor.c
tests_bench_floor_LDADD = libcontrol.a $(LINK_COLLECTOR)
tests_bench_libpc_SOURCES = tests/bench/libpc.c
tests_bench_libpc_LDADD = libpc.la
tests_bench_stopwatch_SOURCES = tests/bench/stopwatch.c

.PHONY: bench

# BENCH names rows and options; BENCH=--help lists them.
bench: all
	@$(MAKE) $(AM_MAKEFLAGS) $(BENCH_TOOLS) feed-collector make-session
	@$(IN_BUILD) CC='$(CC)' python3 -B $(srcdir)/tests/bench/bench.py $(BENCH)
