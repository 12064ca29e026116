libcommon_a_SOURCES += \
	lib/config/daemonrc.c \
	lib/config/process_id.c \
	lib/config/session_name.c \
	lib/config/setting_table.c \
	lib/config/setting_types.c \
	lib/config/setup.c \
	lib/config/setup_file.c \
	lib/config/wait_names.c
