# Link it before LINK_EVENTS or LINK_COLLECTOR.
noinst_LIBRARIES += libcontrol.a
libcontrol_a_SOURCES = \
	control/common/child.c \
	control/common/event_option.c \
	control/common/history.c \
	control/common/next_report.c \
	control/common/progress.c \
	control/common/rotation.c \
	control/common/setting_options.c
