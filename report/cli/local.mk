libreport_a_SOURCES += \
	report/cli/browse.c \
	report/cli/catalog.c \
	report/cli/combinations.c \
	report/cli/command_line.c \
	report/cli/heap.c \
	report/cli/job.c \
	report/cli/perf_words.c \
	report/cli/session_list.c \
	report/cli/truncated_binary.c \
	report/cli/watch.c

bin_PROGRAMS += pcreport pcreport-tui pcannotate pcarchive
dist_man_MANS += man/pcreport.1 man/pcreport-tui.1 man/pcannotate.1 man/pcarchive.1
pcreport_SOURCES = report/cli/pcreport.c
pcreport_LDADD = $(LINK_REPORT)
pcreport_tui_SOURCES = report/cli/pcreport_tui.c
pcreport_tui_LDADD = $(LINK_REPORT) $(CURSES_LIBS)
pcannotate_SOURCES = report/cli/pcannotate.c
pcannotate_LDADD = $(LINK_REPORT)
pcarchive_SOURCES = report/cli/archive.c report/cli/pcarchive.c
pcarchive_LDADD = $(LINK_REPORT)
