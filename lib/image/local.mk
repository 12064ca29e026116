libcommon_a_SOURCES += \
	lib/image/types.c lib/image/types.h
