/* Settings as a command line gives them, and the options that pcontrol and pcrecord share. */
#pragma once

#include "lib/base/options.h"
#include "lib/config/setup.h"

struct setting_change {
	enum setting setting;
	char *value; /* checked against this machine, with paths made absolute */
};

/* In the order given. All zeroes is none. */
struct settings {
	VECTOR(struct setting_change) changes;
};

bool settings_add(struct settings *settings, enum setting setting, const char *value,
		  struct error *err);
/* The last value given, or NULL. */
const char *settings_get(const struct settings *settings, enum setting setting);
/* The command line's events and paths replace those in the setup. */
bool settings_apply(const struct settings *settings, struct setup *setup, struct error *err);
/* For a cgroup or a probed file that is stored ahead of its creation. */
void settings_warn_of_missing(const struct settings *settings);
void settings_free(struct settings *settings);

struct option_group settings_option_group(struct settings *settings);
