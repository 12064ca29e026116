libcollector_a_SOURCES += \
	daemon/pcprofd/shared/stored_pids.c \
	daemon/pcprofd/shared/directory_lock.c \
	daemon/pcprofd/log.c \
	daemon/pcprofd/loop.c \
	daemon/pcprofd/shared/private_file.c \
	daemon/pcprofd/requests.c \
	daemon/pcprofd/service.c \
	daemon/pcprofd/shared/protocol.c

bin_PROGRAMS += pcprofd
pcprofd_SOURCES = daemon/pcprofd/pcprofd.c
pcprofd_LDADD = $(LINK_COLLECTOR)
dist_man_MANS += man/pcprofd.8

systemdsystemunit_DATA = pcprofd.service
EXTRA_DIST += daemon/pcprofd/pcprofd.service.in
CLEANFILES += pcprofd.service
pcprofd.service: daemon/pcprofd/pcprofd.service.in Makefile
	$(AM_V_GEN)sed 's|[@]bindir@|$(bindir)|' $(srcdir)/daemon/pcprofd/pcprofd.service.in >$@
