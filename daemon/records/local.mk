libcollector_a_SOURCES += \
	daemon/records/order.c \
	daemon/records/record.c \
	daemon/records/warnings.c

check_PROGRAMS += tests/daemon/records/records_test
