libcollector_a_SOURCES += daemon/runtimes/node/node.c
