libcollector_a_SOURCES += \
	daemon/collector/attribution.c \
	daemon/collector/collector.c \
	daemon/collector/handlers.c \
	daemon/collector/place.c \
	daemon/collector/slice.c \
	daemon/collector/stack.c

check_PROGRAMS += feed-collector
feed_collector_SOURCES = tests/tools/feed-collector.c
feed_collector_LDADD = $(LINK_COLLECTOR)
