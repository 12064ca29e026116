/*
 * The table of settings. A setting is one field of struct setup and one row in setting_table.c.
 * Its option in pcontrol and pcrecord, its daemonrc key, its line in --status and its completion
 * all follow from that row.
 */
#pragma once

#include <stddef.h>

#include "lib/config/daemonrc.h"
#include "lib/config/setup.h"

struct setting;

/* How a kind of value is read and written. Only `parse` is always needed. */
struct setting_type {
	/* Checks only the form of the value, which is never empty. */
	bool (*parse)(struct setup *setup, const struct setting *setting, const char *value,
		      struct error *err);
	/* Appends the field in a form that `parse` reads, or nothing if it has no value. */
	void (*format)(const struct setup *setup, const struct setting *setting,
		       struct buffer *out);
	void (*free)(void *field);
	/* The field is a text_list. Each use adds an item, which has a numbered key and line. */
	bool repeats;

	/* For values that daemonrc or --status spells in another way than the option does. */
	bool (*owns_key)(const char *key);
	void (*encode)(const struct setup *setup, const struct setting *setting,
		       struct daemonrc *rc);
	bool (*decode)(struct setup *setup, const struct setting *setting, const char *key,
		       const char *value, struct error *err);
	void (*describe)(const struct setup *setup, const struct setting *setting,
			 struct buffer *out);
};

/* The headings under which --help lists the options. */
enum setting_section {
	SECTION_SAMPLING,
	SECTION_PROBES,
	SECTION_STORAGE,
	SECTION_COUNT
};

struct setting {
	size_t offset; /* of its field in struct setup */
	const struct setting_type *type;
	uint64_t most; /* for a number */

	/* The option, unless `option` is NULL. Completion offers the words of an argument "a|b". */
	const char *option, *argument, *help;
	const char *negation; /* for a flag: the option that turns it off again */
	char pcontrol_letter, pcrecord_letter;
	bool pcontrol_only; /* pcrecord has no such option, or has operf's spelling of it */
	enum setting_section section;

	const char *key;   /* in daemonrc, before the number if the type repeats; or NULL */
	const char *label; /* in --status; or NULL */
	const char *unset; /* what --status shows for the default; NULL leaves the line out */
};

/* In the order of their lines in --status. */
extern const struct setting setting_table[];
extern const size_t setting_count;

#define SETTING_EACH(setting)                                                                      \
	for (const struct setting *setting = setting_table;                                        \
	     setting < setting_table + setting_count; setting++)

/* The row for a field of struct setup. */
#define SETTING(field) setting_at(offsetof(struct setup, field))
const struct setting *setting_at(size_t offset);

static inline void *setting_field(const struct setup *setup, const struct setting *setting)
{
	return (char *)setup + setting->offset;
}

/* Checks only the form of the value. "none" undoes a setting. */
bool setup_set(struct setup *setup, const struct setting *setting, const char *value,
	       struct error *err);
/* The value as `setup_set` reads it, or NULL while it is the default. The caller frees it. */
char *setup_changed_value(const struct setup *setup, const struct setting *setting);

/* Appends the lines of --status. */
void setup_describe(const struct setup *setup, struct buffer *out);
/* Appends "LABEL: TEXT", with any control characters escaped. */
void setting_add_line(struct buffer *out, const char *label, const char *text);
