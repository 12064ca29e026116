libreport_a_SOURCES += \
	report/profile/escape.c \
	report/profile/function_names.c \
	report/profile/heading.c \
	report/profile/namesakes.c \
	report/profile/naming.c \
	report/profile/nearest_names.c \
	report/profile/open_files.c \
	report/profile/owners.c \
	report/profile/patterns.c \
	report/profile/perf_files.c \
	report/profile/settings.c \
	report/profile/slice_figures.c \
	report/profile/source_lines.c \
	report/profile/spec.c \
	report/profile/time_text.c \
	report/profile/load/columns.c \
	report/profile/load/data_warnings.c \
	report/profile/load/load.c \
	report/profile/load/name_advice.c \
	report/profile/load/selection.c \
	report/profile/load/sessions.c \
	report/profile/load/source_frames.c \
	report/profile/load/stack_coverage.c \
	report/profile/load/task_terms.c \
	report/profile/load/timeline.c \
	report/profile/load/wall_clock.c \
	report/profile/load/why_empty.c
