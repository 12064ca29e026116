# To embed DIR/NAME.bpf.c: add DIR/NAME.bpf.o to BPF_BUILT, and make the object file that holds
# its BPF_EMBED depend on it.
BPF_BUILT = daemon/bpf/targets.bpf.o
BPF_INCLUDED = daemon/bpf/kernel.bpf.h daemon/bpf/target_scope.h daemon/bpf/targets.bpf.h
EXTRA_DIST += $(BPF_BUILT:.o=.c) $(BPF_INCLUDED)
CLEANFILES += $(BPF_BUILT)

if HAVE_BPF
libcollector_a_SOURCES += \
	daemon/bpf/programs.c daemon/bpf/programs.h \
	daemon/bpf/targets.c daemon/bpf/targets.h
daemon/bpf/targets.$(OBJEXT): daemon/bpf/targets.bpf.o
endif

%.bpf.o: %.bpf.c $(BPF_INCLUDED)
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)$(COMPILE_BPF) -fdebug-prefix-map='$(abs_top_builddir)'=. -c $< -o $@
