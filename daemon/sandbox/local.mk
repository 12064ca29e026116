libcollector_a_SOURCES += \
	daemon/sandbox/channel.c \
	daemon/sandbox/sandbox.c \
	daemon/sandbox/confinement.c \
	daemon/sandbox/server.c

check_PROGRAMS += tests/daemon/sandbox/sandbox_test
