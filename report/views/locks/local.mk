libreport_a_SOURCES += \
	report/views/locks/kind.c \
	report/views/locks/ranking.c \
	report/views/locks/rates.c \
	report/views/locks/records.c \
	report/views/locks/stacks.c \
	report/views/locks/text.c
