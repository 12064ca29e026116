libreport_a_SOURCES += \
	report/formats/pprof/go.c \
	report/formats/pprof/pprof.c
