bin_PROGRAMS += pctop
pctop_SOURCES = control/pctop/pctop.c
pctop_LDADD = $(LINK_COMMON)
dist_man_MANS += man/pctop.1
