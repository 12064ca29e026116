libcollector_a_SOURCES += \
	daemon/service/expiry.c daemon/service/expiry.h \
	daemon/service/job.c daemon/service/job.h \
	daemon/service/lock.c daemon/service/lock.h \
	daemon/service/log.c daemon/service/log.h \
	daemon/service/loop.c daemon/service/loop.h \
	daemon/service/place.c daemon/service/place.h \
	daemon/service/process_id.c daemon/service/process_id.h \
	daemon/service/requests.c daemon/service/requests.h \
	daemon/service/service.c daemon/service/service.h \
	daemon/service/setup.c daemon/service/setup.h \
	daemon/service/setup_file.c daemon/service/setup_file.h \
	daemon/service/socket.c daemon/service/socket.h

bin_PROGRAMS += pcprofd
pcprofd_SOURCES = daemon/service/pcprofd.c
pcprofd_LDADD = $(LINK_COLLECTOR)
dist_man_MANS += man/pcprofd.8

systemdsystemunit_DATA = pcprofd.service
EXTRA_DIST += daemon/service/pcprofd.service.in
CLEANFILES += pcprofd.service
pcprofd.service: daemon/service/pcprofd.service.in Makefile
	$(AM_V_GEN)sed 's|[@]bindir@|$(bindir)|' $(srcdir)/daemon/service/pcprofd.service.in >$@
