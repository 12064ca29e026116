bin_PROGRAMS += pcimport
pcimport_SOURCES = \
	control/pcimport/pcimport.c \
	control/pcimport/progress_bar.c
pcimport_LDADD = libcontrol.a $(LINK_COLLECTOR)
dist_man_MANS += man/pcimport.1
