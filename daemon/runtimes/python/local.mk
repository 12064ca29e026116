libcollector_a_SOURCES += \
	daemon/runtimes/python/ballot.c \
	daemon/runtimes/python/capture.c \
	daemon/runtimes/python/code.c \
	daemon/runtimes/python/function.c \
	daemon/runtimes/python/history.c \
	daemon/runtimes/python/interpreter.c \
	daemon/runtimes/python/layout.c \
	daemon/runtimes/python/look.c \
	daemon/runtimes/python/look_log.c \
	daemon/runtimes/python/match.c \
	daemon/runtimes/python/match_inlined.c \
	daemon/runtimes/python/memory.c \
	daemon/runtimes/python/python.c \
	daemon/runtimes/python/qualified_names.c \
	daemon/runtimes/python/reader.c \
	daemon/runtimes/python/reliability.c \
	daemon/runtimes/python/watcher.c \
	daemon/runtimes/python/watching.c
