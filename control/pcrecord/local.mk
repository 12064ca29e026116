bin_PROGRAMS += pcrecord
pcrecord_SOURCES = \
	control/pcrecord/destination.c \
	control/pcrecord/frequency.c \
	control/pcrecord/machine_load.c \
	control/pcrecord/pcrecord.c \
	control/pcrecord/recorder.c \
	control/pcrecord/repeat_input.c \
	control/pcrecord/summary.c \
	control/pcrecord/watch.c
pcrecord_LDADD = libcontrol.a $(LINK_COLLECTOR)
EXTRA_pcrecord_DEPENDENCIES = $(nodeaddon_DATA)
dist_man_MANS += man/pcrecord.1
