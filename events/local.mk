libevents_a_SOURCES += \
	events/builtin.c \
	events/builtin.h \
	events/catalog.c \
	events/catalog.h \
	events/cpu.c \
	events/cpu.h \
	events/events.c \
	events/events.h \
	events/lookup.c \
	events/lookup.h \
	events/machine.c \
	events/machine.h \
	events/open.c \
	events/open.h \
	events/pfm.c \
	events/pfm.h \
	events/spec.c \
	events/spec.h
