bin_PROGRAMS += pcfleet
pcfleet_SOURCES = control/pcfleet/pcfleet.c
pcfleet_LDADD = libcontrol.a $(LINK_FLEET)
dist_man_MANS += man/pcfleet.1

if HAVE_CURL
pcfleet_SOURCES += \
	control/pcfleet/follow.c \
	control/pcfleet/pull.c \
	control/pcfleet/push.c
endif
