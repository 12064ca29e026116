# cmocka hands every test a state that most do not use.
tests/%_test.o: AM_CFLAGS += -Wno-unused-parameter -Wno-missing-prototypes
AM_CPPFLAGS += $(CMOCKA_CFLAGS)

# A test program needs only its line in check_PROGRAMS: its source is NAME.c, and it links this.
LDADD = libcontrol.a libreport.a $(LINK_COLLECTOR) $(CMOCKA_LIBS)

UNIT_TESTS = $(filter %_test,$(check_PROGRAMS))
HOST_BATS = $(sort $(shell find $(srcdir)/tests -name '*.bats' -not -name '*.conda.bats' \
	-not -path '*/tests/guest/*' -not -path '*/tests/ship/*'))
CHECK_BATS = $(filter-out %.slow.bats,$(HOST_BATS))
# Under ASan, the slow files that give the product damaged or foreign input join the quick ones.
SANITIZED_SLOW_BATS = $(filter %/bad_files.slow.bats %/pcimport.slow.bats,$(HOST_BATS))
# The files that make the collector's threads meet: commits, rotation, requests and unwinding.
THREADED_BATS = $(addprefix $(srcdir)/tests/,control/pcontrol/pcontrol.bats \
	control/pcrecord/pcrecord.bats daemon/collector/threads.bats daemon/process/processes.bats \
	daemon/unwind/stacks.bats daemon/writer/store.slow.bats)
IN_BUILD = PCPROF_BUILD='$(abs_builddir)'
RUN_TESTS = $(IN_BUILD) $(srcdir)/tests/run

.PHONY: check-programs check-full check-asan check-tsan check-guest check-vmlinux check-ship \
	check-conda lint need-cmocka

if !HAVE_CMOCKA
$(addsuffix .o,$(UNIT_TESTS)): need-cmocka
endif

need-cmocka:
	@echo 'The tests need cmocka (Debian: libcmocka-dev; Fedora: libcmocka-devel).' \
		'Install it and run configure again.' >&2; false

check-programs: all
	@$(MAKE) $(AM_MAKEFLAGS) $(check_PROGRAMS)

check-local: $(check_PROGRAMS)
	@$(RUN_TESTS) $(CHECK_BATS) $(UNIT_TESTS)

check-full: check-programs
	@$(RUN_TESTS) $(filter %.slow.bats,$(HOST_BATS))

# The tests that fetch programs from conda-forge or npm: see tests/support/conda.bash.
check-conda: check-programs
	@$(RUN_TESTS) $(sort $(shell find $(srcdir)/tests -name '*.conda.bats'))

# These two are for the builds that tests/variant makes.
check-asan: check-programs
	@$(RUN_TESTS) $(SANITIZED_SLOW_BATS) $(CHECK_BATS) $(UNIT_TESTS)

check-tsan: all $(filter-out $(UNIT_TESTS),$(check_PROGRAMS))
	@$(RUN_TESTS) $(THREADED_BATS)

check-guest: all
	@$(RUN_TESTS) $(wildcard $(srcdir)/tests/guest/*.bats)

check-vmlinux: all
	@$(RUN_TESTS) $(wildcard $(srcdir)/tests/guest/vmlinux/*.bats)

check-ship: dist
	@PCPROF_TARBALL='$(abs_builddir)/$(distdir).tar.gz' \
		$(RUN_TESTS) $(wildcard $(srcdir)/tests/ship/*.bats)

lint: $(BUILT_SOURCES)
	@$(IN_BUILD) $(srcdir)/tests/lint

# What tests/variant and ./bootstrap made.
distclean-local:
	rm -rf arm64 asan tsan fuzz minimal mypy mypy.lock logs hot.html
