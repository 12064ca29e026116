libreport_a_SOURCES += \
	report/annotate/mirror.c report/annotate/mirror.h \
	report/annotate/source_file.c report/annotate/source_file.h

bin_PROGRAMS += pcannotate pcarchive
dist_man_MANS += man/pcannotate.1 man/pcarchive.1

pcannotate_SOURCES = \
	report/annotate/annotation.c report/annotate/annotation.h \
	report/annotate/assembly_view.c \
	report/annotate/objdump.c report/annotate/objdump.h \
	report/annotate/pcannotate.c \
	report/annotate/source_view.c
pcannotate_LDADD = $(LINK_REPORT)

pcarchive_SOURCES = \
	report/annotate/archive.c report/annotate/archive.h \
	report/annotate/pcarchive.c
pcarchive_LDADD = $(LINK_REPORT)
