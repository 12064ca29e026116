libreport_a_SOURCES += \
	report/profile/columns.c \
	report/profile/data_warnings.c \
	report/profile/escape.c \
	report/profile/heading.c \
	report/profile/name_advice.c \
	report/profile/namesakes.c \
	report/profile/naming.c \
	report/profile/nearest_names.c \
	report/profile/open_files.c \
	report/profile/owners.c \
	report/profile/patterns.c \
	report/profile/perf_files.c \
	report/profile/profile.c \
	report/profile/selection.c \
	report/profile/sessions.c \
	report/profile/settings.c \
	report/profile/slice_figures.c \
	report/profile/source_frames.c \
	report/profile/source_lines.c \
	report/profile/spec.c \
	report/profile/stack_coverage.c \
	report/profile/task_terms.c \
	report/profile/time_text.c \
	report/profile/timeline.c \
	report/profile/wall_clock.c \
	report/profile/why_empty.c
