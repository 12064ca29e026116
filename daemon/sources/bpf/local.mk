# To embed DIR/NAME.bpf.c: add DIR/NAME.bpf.o to BPF_BUILT, and make the object file that holds
# its BPF_EMBED depend on it.
BPF_BUILT = daemon/sources/bpf/targets.bpf.o
BPF_INCLUDED = daemon/sources/bpf/kernel.bpf.h daemon/sources/bpf/target_scope.h daemon/sources/bpf/targets.bpf.h \
	daemon/sources/bpf/python.bpf.h daemon/runtimes/python/capture_format.h daemon/runtimes/python/layout.h
EXTRA_DIST += $(BPF_BUILT:.o=.c)
CLEANFILES += $(BPF_BUILT)

if HAVE_BPF
libcollector_a_SOURCES += \
	daemon/sources/bpf/kernel_types.c \
	daemon/sources/bpf/programs.c \
	daemon/sources/bpf/targets.c
daemon/sources/bpf/targets.$(OBJEXT): daemon/sources/bpf/targets.bpf.o
else
libcollector_a_SOURCES += daemon/sources/bpf/without_bpf.c
endif

%.bpf.o: %.bpf.c $(BPF_INCLUDED)
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)$(COMPILE_BPF) -fdebug-prefix-map='$(abs_top_builddir)'=. -c $< -o $@
