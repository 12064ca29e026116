libreport_a_SOURCES += \
	report/terminal/browser.c \
	report/terminal/code_pane.c \
	report/terminal/flame.c \
	report/terminal/help.c \
	report/terminal/history.c \
	report/terminal/keys.c \
	report/terminal/loader.c \
	report/terminal/message.c \
	report/terminal/pager.c \
	report/terminal/pane.c \
	report/terminal/query.c \
	report/terminal/report_panes.c \
	report/terminal/screen.c
