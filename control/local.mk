libcommon_a_SOURCES += lib/store/daemonrc.c lib/store/daemonrc.h

# What the commands that drive the collector share. Link it before LINK_EVENTS or LINK_COLLECTOR.
noinst_LIBRARIES += libcontrol.a
libcontrol_a_SOURCES = \
	control/child.c control/child.h \
	control/settings.c control/settings.h

bin_PROGRAMS += pcontrol
pcontrol_SOURCES = \
	control/actions.c control/actions.h \
	control/client.c control/client.h \
	control/pcontrol.c \
	control/status.c control/status.h
pcontrol_LDADD = libcontrol.a $(LINK_COLLECTOR)

bin_PROGRAMS += pcrecord
pcrecord_SOURCES = \
	control/pcrecord.c \
	control/progress.c control/progress.h \
	control/recording.c control/recording.h \
	control/rotation.c control/rotation.h
pcrecord_LDADD = libcontrol.a $(LINK_COLLECTOR)

dist_man_MANS += man/pcontrol.1 man/pcrecord.1
