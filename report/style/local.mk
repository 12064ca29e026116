libreport_a_SOURCES += \
	report/style/short_names.c \
	report/style/terminal_style.c
