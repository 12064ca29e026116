#include "lib/config/setup.h"

#include <assert.h>
#include <grp.h>

#include "lib/base/memory.h"
#include "lib/config/setting.h"
#include "lib/store/directory.h"

struct setup setup_default(void)
{
	return (struct setup){
		.separate = SEPARATE_LIBRARY,
		.max_size = UINT64_C(1) << 30,
		.lock_sampling = { .threshold_ns = 1, .acquire_rate = 1000, .contention_rate = 1 },
	};
}

void setup_free(struct setup *setup)
{
	SETTING_EACH(setting) {
		if (setting->type->free)
			setting->type->free(setting_field(setup, setting));
	}
	*setup = setup_default();
}

const struct setting *setting_at(size_t offset)
{
	SETTING_EACH(setting) {
		if (setting->offset == offset)
			return setting;
	}
	assert(!"every field of a setup has a row");
	abort();
}

bool setup_set(struct setup *setup, const struct setting *setting, const char *value,
	       struct error *err)
{
	if (!value[strspn(value, ", \t\n")])
		return fail(err, "the value is empty");
	return setting->type->parse(setup, setting, value, err);
}

char *setup_changed_value(const struct setup *setup, const struct setting *setting)
{
	const struct setup defaults = setup_default();
	AUTO(buffer_free) struct buffer value = { 0 };
	AUTO(buffer_free) struct buffer usual = { 0 };

	if (!setting->type->format)
		return NULL;
	setting->type->format(setup, setting, &value);
	setting->type->format(&defaults, setting, &usual);
	return strcmp(buffer_text(&value), buffer_text(&usual)) ? buffer_take_text(&value) : NULL;
}

void setting_add_line(struct buffer *out, const char *label, const char *text)
{
	buffer_printf(out, "%s: ", label);
	text_add_printable(out, text);
	buffer_add_byte(out, '\n');
}

static void describe_items(const text_list *list, const char *label, struct buffer *out)
{
	for (size_t i = 0; i < list->count; i++) {
		AUTO_FREE char *numbered = xasprintf("%s %zu", label, i);

		setting_add_line(out, numbered, list->items[i]);
	}
}

void setup_describe(const struct setup *setup, struct buffer *out)
{
	SETTING_EACH(setting) {
		AUTO_FREE char *value = setup_changed_value(setup, setting);

		if (!setting->label)
			continue;
		if (setting->type->describe)
			setting->type->describe(setup, setting, out);
		else if (setting->type->repeats)
			describe_items(setting_field(setup, setting), setting->label, out);
		else if (value || setting->unset)
			setting_add_line(out, setting->label, value ? value : setting->unset);
	}
}

char *setup_directory(const struct setup *setup)
{
	return xstrdup(setup->directory ? setup->directory : session_home());
}

bool setup_store_options(const struct setup *setup, struct session_options *options,
			 struct error *err)
{
	*options = session_default_options();
	options->max_size = setup->max_size;
	if (!setup->group)
		return true;
	const struct group *group = getgrnam(setup->group);
	uint64_t number = group ? group->gr_gid : 0;

	if (!group && !parse_number(setup->group, 0, SESSION_NO_GROUP - 1, &number, NULL))
		return fail(err, "there is no group \"%s\": create it, or use --group=none",
			    setup->group);
	options->group = (gid_t)number;
	return true;
}

char *setup_pids_text(const struct setup *setup)
{
	struct buffer text = { 0 };

	VECTOR_EACH(process, &setup->processes)
		buffer_printf(&text, "%s%u", text.size ? "," : "", process->pid);
	return buffer_take_text(&text);
}
