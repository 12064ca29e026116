libcollector_a_SOURCES += \
	daemon/writer/committer.c \
	daemon/writer/namer.c \
	daemon/writer/run_sums.c

check_PROGRAMS += tests/daemon/writer/backlog_test
