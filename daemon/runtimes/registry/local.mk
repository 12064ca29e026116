libcollector_a_SOURCES += daemon/runtimes/registry/runtimes.c
