libreport_a_SOURCES += \
	report/views/call_graph.c \
	report/views/files.c \
	report/views/lines.c \
	report/views/owners.c \
	report/views/sample_stacks.c \
	report/views/summary.c \
	report/views/symbols.c \
	report/views/tree.c \
	report/views/tree_rows.c \
	report/views/wakers.c

include report/views/locks/local.mk
include report/views/paths/local.mk
include report/views/timeline/local.mk
