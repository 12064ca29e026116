libcollector_a_SOURCES += \
	daemon/live/job.c \
	daemon/live/live.c \
	daemon/live/sources.c
