libreport_a_SOURCES += \
	report/profile/caveats.c \
	report/profile/columns.c \
	report/profile/empty.c \
	report/profile/escape.c \
	report/profile/naming.c \
	report/profile/patterns.c \
	report/profile/profile.c \
	report/profile/remarks.c \
	report/profile/selection.c \
	report/profile/sessions.c \
	report/profile/settings.c \
	report/profile/sources.c \
	report/profile/spec.c \
	report/profile/stack_coverage.c \
	report/profile/timeline.c \
	report/profile/times.c
