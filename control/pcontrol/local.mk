bin_PROGRAMS += pcontrol
pcontrol_SOURCES = \
	control/pcontrol/actions.c \
	control/pcontrol/client.c \
	control/pcontrol/pcontrol.c \
	control/pcontrol/status.c
pcontrol_LDADD = libcontrol.a $(LINK_COLLECTOR)
dist_man_MANS += man/pcontrol.1
