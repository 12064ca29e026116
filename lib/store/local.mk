libcommon_a_SOURCES += \
	lib/store/run.c lib/store/run.h \
	lib/store/tally.c lib/store/tally.h
