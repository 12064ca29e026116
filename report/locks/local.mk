libreport_a_SOURCES += \
	report/locks/data.c \
	report/locks/figures.c \
	report/locks/figures.h \
	report/locks/kind.c \
	report/locks/kind.h \
	report/locks/locks.h \
	report/locks/ranking.c \
	report/locks/ranking.h \
	report/locks/stacks.c \
	report/locks/text.c
