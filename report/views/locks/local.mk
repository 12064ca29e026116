libreport_a_SOURCES += \
	report/views/locks/data.c \
	report/views/locks/figures.c \
	report/views/locks/kind.c \
	report/views/locks/ranking.c \
	report/views/locks/stacks.c \
	report/views/locks/text.c
