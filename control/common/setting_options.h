/* Settings as a command line gives them, and the options that pcontrol and pcrecord offer. */
#pragma once

#include "lib/base/options.h"
#include "lib/config/setting.h"

enum settings_command {
	SETTINGS_OF_PCONTROL,
	SETTINGS_OF_PCRECORD
};

struct setting_change {
	const struct setting *setting;
	char *value; /* checked against this machine, with paths made absolute */
};

/* In the order given. All zeroes is none. */
struct settings {
	VECTOR(struct setting_change) changes;
	VECTOR(struct option_spec) options;
	enum settings_command command;
};

bool settings_add(struct settings *settings, const struct setting *setting, const char *value,
		  struct error *err);
/* The last value given, or NULL. */
const char *settings_get(const struct settings *settings, const struct setting *setting);
/* The command line's events and paths replace those in the setup. */
bool settings_apply(const struct settings *settings, struct setup *setup, struct error *err);
/* For a cgroup or a probed file that is stored ahead of its creation. */
void settings_warn_of_missing(const struct settings *settings);
void settings_free(struct settings *settings);

/* The command's options from the table of settings. The group lasts until settings_free. */
struct option_group settings_option_group(struct settings *settings, enum settings_command command);
