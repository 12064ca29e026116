libcollector_a_SOURCES += \
	daemon/runtimes/java/blob.c \
	daemon/runtimes/java/code.c \
	daemon/runtimes/java/frames.c \
	daemon/runtimes/java/history.c \
	daemon/runtimes/java/java.c \
	daemon/runtimes/java/jvm.c \
	daemon/runtimes/java/known.c \
	daemon/runtimes/java/layout.c \
	daemon/runtimes/java/memory.c \
	daemon/runtimes/java/method.c \
	daemon/runtimes/java/method_cache.c \
	daemon/runtimes/java/questions.c \
	daemon/runtimes/java/status.c

check_PROGRAMS += tests/daemon/runtimes/java/history_test
