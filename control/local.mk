libcommon_a_SOURCES += lib/store/daemonrc.c lib/store/daemonrc.h

# What the commands that drive the collector share. Link it before LINK_EVENTS or LINK_COLLECTOR.
noinst_LIBRARIES += libcontrol.a
libcontrol_a_SOURCES = \
	control/child.c control/child.h \
	control/event_option.c control/event_option.h \
	control/next_report.c control/next_report.h \
	control/progress.c control/progress.h \
	control/rotation.c control/rotation.h \
	control/settings.c control/settings.h \
	control/shell_word.c control/shell_word.h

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
	control/recorder.c control/recorder.h
pcrecord_LDADD = libcontrol.a $(LINK_COLLECTOR)

dist_man_MANS += man/pcontrol.1 man/pcrecord.1
