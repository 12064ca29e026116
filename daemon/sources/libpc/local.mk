libcollector_a_SOURCES += \
	daemon/sources/libpc/running_totals.c \
	daemon/sources/libpc/counters.c \
	daemon/sources/libpc/files.c \
	daemon/sources/libpc/offer_queue.c \
	daemon/sources/libpc/membership.c \
	daemon/sources/libpc/reading.c \
	daemon/sources/libpc/search.c
