#include "lib/config/setup_file.h"

#include "lib/base/memory.h"
#include "lib/config/setting.h"

/* OProfile's opcontrol writes these keys. They are accepted, and have no effect. */
static const char *const ignored_keys[] = { "NR_CHOSEN", "XENIMAGE", "XEN_RANGE", "KERNEL_RANGE",
					    "NOTE_SIZE" };

static bool is_numbered(const char *key, const char *prefix)
{
	uint64_t number;

	return text_starts_with(key, prefix) &&
	       parse_number(key + strlen(prefix), 0, UINT32_MAX, &number, NULL);
}

static bool has_key(const struct setting *setting, const char *key)
{
	if (setting->type->owns_key)
		return setting->type->owns_key(key);
	return setting->key && (setting->type->repeats ? is_numbered(key, setting->key)
						       : !strcmp(key, setting->key));
}

static bool decode_entry(struct setup *setup, const struct daemonrc_entry *entry,
			 text_list *warnings, struct error *err)
{
	if (!*entry->value)
		return true;
	SETTING_EACH(setting) {
		if (!has_key(setting, entry->key))
			continue;
		if (setting->type->decode)
			return setting->type->decode(setup, setting, entry->key, entry->value, err);
		return setup_set(setup, setting, entry->value, err);
	}
	for (size_t i = 0; i < COUNT_OF(ignored_keys); i++)
		if (!strcmp(entry->key, ignored_keys[i]))
			return true;
	VECTOR_PUSH(warnings, xasprintf("daemonrc, line %u: ignoring the unknown key %s",
					entry->line, entry->key));
	return true;
}

bool setup_decode(struct setup *setup, const struct daemonrc *rc, text_list *warnings,
		  struct error *err)
{
	bool good = true;

	VECTOR_EACH(entry, &rc->entries) {
		struct error *first = good ? err : NULL;

		if (!decode_entry(setup, entry, warnings, first))
			good = fail_context(first, "line %u: %s", entry->line, entry->key);
	}
	if (setup->separate & SEPARATE_KERNEL)
		setup->separate |= SEPARATE_LIBRARY;
	return good;
}

bool setup_load(struct setup *setup, text_list *warnings, struct error *err)
{
	AUTO(daemonrc_free) struct daemonrc rc = { 0 };
	AUTO_FREE char *path = daemonrc_path();
	const bool parsed = daemonrc_load(&rc, err);

	if (!setup_decode(setup, &rc, warnings, parsed ? err : NULL) && parsed)
		fail_context(err, "%s", path);
	else if (parsed)
		return true;
	return err && !err->code &&
	       fail(err, "%s\nCorrect the file, or remove it to return to the defaults.",
		    err->message);
}

static void encode_list(struct daemonrc *rc, const char *prefix, const text_list *list)
{
	for (size_t i = 0; i < list->count; i++) {
		AUTO_FREE char *key = xasprintf("%s%zu", prefix, i);

		daemonrc_add(rc, key, list->items[i]);
	}
}

void setup_encode(const struct setup *setup, struct daemonrc *rc)
{
	SETTING_EACH(setting) {
		AUTO_FREE char *value = setup_changed_value(setup, setting);

		if (setting->type->repeats)
			encode_list(rc, setting->key, setting_field(setup, setting));
		else if (setting->key && value)
			daemonrc_add(rc, setting->key, value);
		if (setting->type->encode)
			setting->type->encode(setup, setting, rc);
	}
}

bool setup_save(const struct setup *setup, struct error *err)
{
	AUTO(daemonrc_free) struct daemonrc rc = { 0 };

	setup_encode(setup, &rc);
	return daemonrc_save(&rc, err);
}
