# Every tests/fuzz/NAME.c is a libFuzzer target, linked against all of the project's libraries. It
# may name further source files in fuzz_extra_NAME.
FUZZ_SECONDS = 3

.PHONY: fuzz fuzz-libraries

fuzz:
	@$(IN_BUILD) FUZZ_SECONDS=$(FUZZ_SECONDS) $(srcdir)/tests/fuzz/run $(FUZZ_TARGETS)

fuzz-libraries: $(BUILT_SOURCES)
	@$(MAKE) $(AM_MAKEFLAGS) $(noinst_LIBRARIES)

tests/fuzz/%.fuzzer: tests/fuzz/%.c tests/fuzz/support/fuzz.c fuzz-libraries
	@$(MKDIR_P) $(@D)
	$(AM_V_CCLD)$(COMPILE) -fsanitize=fuzzer $(AM_LDFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^) \
		$(addprefix $(srcdir)/,$(fuzz_extra_$*)) \
		-Wl,--start-group $(noinst_LIBRARIES) -Wl,--end-group \
		$(LINK_COLLECTOR) $(CURL_LIBS) $(LIBS)
