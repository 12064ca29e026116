libreport_a_SOURCES += \
	report/terminal/browser.c \
	report/terminal/code_pane.c \
	report/terminal/flame.c \
	report/terminal/pane.c \
	report/terminal/pager.c \
	report/terminal/query.c \
	report/terminal/report_panes.c \
	report/terminal/screen.c
