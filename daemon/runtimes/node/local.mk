libcollector_a_SOURCES += daemon/runtimes/node/node.c
AM_CPPFLAGS += -DNODE_ADDON_DIRECTORY='"$(nodeaddondir)"'

# Configuring again may change that directory.
daemon/runtimes/node/node.$(OBJEXT): Makefile

nodeaddondir = $(pkglibdir)
nodeaddon_DATA = pcprof-node.cjs pcprof-node.so
EXTRA_DIST += daemon/runtimes/node/addon.c daemon/runtimes/node/preload.cjs
CLEANFILES += $(nodeaddon_DATA)

pcprof-node.cjs: daemon/runtimes/node/preload.cjs
	$(AM_V_GEN)cat $< >$@

# Node has no sanitizer's runtime. With nodelete, V8 can still call the addon as a thread ends.
pcprof-node.so: daemon/runtimes/node/addon.c daemon/runtimes/node/addon.h
	$(AM_V_CC)$(CC) $(AM_CPPFLAGS) $(CPPFLAGS) $(AM_CFLAGS) \
		$(filter-out -fsanitize%,$(CFLAGS) $(LDFLAGS)) -fPIC -shared -Wl,-z,nodelete -o $@ $<
