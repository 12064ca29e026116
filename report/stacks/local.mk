libreport_a_SOURCES += \
	report/stacks/call_tree.c \
	report/stacks/like_stacks.c \
	report/stacks/stack_set.c
