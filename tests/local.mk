# cmocka hands every test a state that most do not use.
tests/unit/%.o: AM_CFLAGS += -Wno-unused-parameter -Wno-missing-prototypes
AM_CPPFLAGS += $(CMOCKA_CFLAGS)

UNIT_TESTS = $(filter tests/unit/%,$(check_PROGRAMS))
CHECK_BATS = $(wildcard $(srcdir)/tests/cli/*.bats)
IN_BUILD = PCPROF_BUILD='$(abs_builddir)'
RUN_TESTS = $(IN_BUILD) $(srcdir)/tests/run

.PHONY: check-programs check-full check-guest check-vmlinux check-ship lint need-cmocka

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
	@$(RUN_TESTS) $(wildcard $(srcdir)/tests/cli/full/*.bats)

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
	rm -rf arm64 asan fuzz minimal logs hot.html
