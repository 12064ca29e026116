libcollector_a_SOURCES += \
	daemon/runtimes/jit/code.c \
	daemon/runtimes/jit/jit.c \
	daemon/runtimes/jit/listing.c
