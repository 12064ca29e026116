libreport_a_SOURCES += \
	report/formats/timed/firefox.c \
	report/formats/timed/perf_script.c \
	report/formats/timed/speedscope.c \
	report/formats/timed/timed_samples.c
