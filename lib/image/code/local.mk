libcommon_a_SOURCES += lib/image/code/probe_points.c
