libcollector_a_SOURCES += \
	daemon/collector/attribution.c \
	daemon/collector/collector.c \
	daemon/collector/generated_code.c \
	daemon/collector/handlers.c \
	daemon/collector/kept_stack.c \
	daemon/collector/observer.c \
	daemon/collector/place.c \
	daemon/collector/scan.c \
	daemon/collector/slice.c \
	daemon/collector/source_users.c \
	daemon/collector/stack.c \
	daemon/collector/stack_holes.c \
	daemon/collector/tasks.c \
	daemon/collector/times.c

check_PROGRAMS += tests/daemon/collector/tasks_test

check_PROGRAMS += feed-collector
feed_collector_SOURCES = tests/tools/feed-collector.c
feed_collector_LDADD = $(LINK_COLLECTOR)
