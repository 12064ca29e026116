libcommon_a_SOURCES += lib/store/daemonrc.c lib/store/daemonrc.h

# What the commands that drive the collector share. Link it before LINK_EVENTS or LINK_COLLECTOR.
noinst_LIBRARIES += libcontrol.a
libcontrol_a_SOURCES = control/child.c control/child.h
