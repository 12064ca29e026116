libcollector_a_SOURCES += \
	daemon/order.c daemon/order.h \
	daemon/record.c daemon/record.h
