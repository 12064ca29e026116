libreport_a_SOURCES += report/stacks/call_tree.c
