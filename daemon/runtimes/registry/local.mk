include daemon/runtimes/java/local.mk
include daemon/runtimes/node/local.mk
libcollector_a_SOURCES += daemon/runtimes/registry/runtimes.c
