bin_PROGRAMS += pcrecord
pcrecord_SOURCES = \
	control/pcrecord/pcrecord.c \
	control/pcrecord/recorder.c
pcrecord_LDADD = libcontrol.a $(LINK_COLLECTOR)
dist_man_MANS += man/pcrecord.1
