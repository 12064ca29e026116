#include "lib/config/setup_file.h"

#include <inttypes.h>

#define EVENT_KEY "CHOSEN_EVENTS_"
#define PATH_KEY "PATH_"

static const char *const keys[] = {
	[SETTING_SESSION_DIR] = DAEMONRC_SESSION_DIR,
	[SETTING_NEXT_SESSION_DIR] = "NEXT_SESSION_DIR",
	[SETTING_CALLGRAPH] = "CALLGRAPH",
	[SETTING_UNWIND] = "UNWIND",
	[SETTING_STACK_SIZE] = "STACK_SIZE",
	[SETTING_VMLINUX] = "VMLINUX",
	[SETTING_IMAGE] = "IMAGE_FILTER",
	[SETTING_BUFFER_SIZE] = "BUF_SIZE",
	[SETTING_BUFFER_WATERSHED] = "BUF_WATERSHED",
	[SETTING_CPU_BUFFER_SIZE] = "CPU_BUF_SIZE",
	[SETTING_PID] = "PIDS",
	[SETTING_CGROUP] = "CGROUP",
	[SETTING_GROUP] = "GROUP",
	[SETTING_MAX_SIZE] = "MAX_SIZE",
	[SETTING_LOCKS] = "LOCKS",
	[SETTING_LOCK_SAMPLE] = "LOCK_SAMPLE",
};

static const struct separation_key {
	const char *key;
	uint32_t bit;
} separation_keys[] = {
	{ "SEPARATE_LIB", SEPARATE_LIBRARY },
	{ "SEPARATE_KERNEL", SEPARATE_KERNEL },
	{ "SEPARATE_THREAD", SEPARATE_THREAD },
	{ "SEPARATE_CPU", SEPARATE_CPU },
};

/* opcontrol writes these, and they decide nothing here. */
static const char *const ignored_keys[] = { "NR_CHOSEN", "XENIMAGE", "XEN_RANGE", "KERNEL_RANGE",
					    "NOTE_SIZE" };

static bool is_numbered(const char *key, const char *prefix)
{
	uint64_t number;

	return text_starts_with(key, prefix) &&
	       parse_number(key + strlen(prefix), 0, UINT32_MAX, &number, NULL);
}

static bool decode_separation(struct setup *setup, uint32_t bit, const char *value,
			      struct error *err)
{
	uint64_t on;

	if (!parse_number(value, 0, 1, &on, err))
		return false;
	setup->separate = on ? setup->separate | bit : setup->separate & ~bit;
	return true;
}

static bool decode_setting(struct setup *setup, enum setting setting, const char *value,
			   struct error *err)
{
	const bool none = !strcmp(value, "none");

	if (setting == SETTING_VMLINUX && none)
		return setup_set(setup, SETTING_NO_VMLINUX, "1", err);
	/* Every command reads the file, each from a working directory of its own. */
	if (*value != '/' && (setting == SETTING_SESSION_DIR ||
			      setting == SETTING_NEXT_SESSION_DIR || setting == SETTING_VMLINUX))
		return fail(err, "\"%s\" is not an absolute path", value);
	return setup_set(setup, setting, value, err);
}

static bool decode_entry(struct setup *setup, const struct daemonrc_entry *entry,
			 text_list *warnings, struct error *err)
{
	if (!*entry->value)
		return true;
	if (is_numbered(entry->key, EVENT_KEY))
		return setup_set(setup, SETTING_EVENT, entry->value, err);
	if (is_numbered(entry->key, PATH_KEY))
		return setup_set(setup, SETTING_PATH, entry->value, err);
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (keys[i] && !strcmp(entry->key, keys[i]))
			return decode_setting(setup, (enum setting)i, entry->value, err);
	for (size_t i = 0; i < COUNT_OF(separation_keys); i++)
		if (!strcmp(entry->key, separation_keys[i].key))
			return decode_separation(setup, separation_keys[i].bit, entry->value, err);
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

static void encode_text(struct daemonrc *rc, enum setting setting, const char *value)
{
	if (value && *value)
		daemonrc_add(rc, keys[setting], value);
}

static void encode_number(struct daemonrc *rc, const char *key, uint64_t number)
{
	AUTO_FREE char *text = xasprintf("%" PRIu64, number);

	daemonrc_add(rc, key, text);
}

static void encode_unless_zero(struct daemonrc *rc, enum setting setting, uint64_t number)
{
	if (number)
		encode_number(rc, keys[setting], number);
}

static void encode_list(struct daemonrc *rc, const char *prefix, const text_list *list)
{
	for (size_t i = 0; i < list->count; i++) {
		AUTO_FREE char *key = xasprintf("%s%zu", prefix, i);

		daemonrc_add(rc, key, list->items[i]);
	}
}

static void encode_processes(struct daemonrc *rc, const process_id_list *processes)
{
	AUTO(buffer_free) struct buffer text = { 0 };

	VECTOR_EACH(process, processes)
		buffer_printf(&text, "%s%u@0x%" PRIx64, text.size ? "," : "", process->pid,
			      process->birth);
	encode_text(rc, SETTING_PID, buffer_text(&text));
}

void setup_encode(const struct setup *setup, struct daemonrc *rc)
{
	AUTO_FREE char *images = setup_list_text(&setup->images);
	AUTO_FREE char *sampling = setup_lock_sampling_text(setup->lock_sampling);

	encode_text(rc, SETTING_SESSION_DIR, setup->directory);
	encode_text(rc, SETTING_NEXT_SESSION_DIR, setup->next_directory);
	encode_list(rc, EVENT_KEY, &setup->events);
	encode_number(rc, "NR_CHOSEN", setup->events.count);
	for (size_t i = 0; i < COUNT_OF(separation_keys); i++)
		encode_number(rc, separation_keys[i].key,
			      (setup->separate & separation_keys[i].bit) != 0);
	encode_text(rc, SETTING_VMLINUX, setup->no_vmlinux ? "none" : setup->vmlinux);
	encode_text(rc, SETTING_IMAGE, images);
	encode_unless_zero(rc, SETTING_BUFFER_SIZE, setup->buffer_size);
	encode_unless_zero(rc, SETTING_BUFFER_WATERSHED, setup->buffer_watershed);
	encode_unless_zero(rc, SETTING_CPU_BUFFER_SIZE, setup->cpu_buffer_size);
	encode_number(rc, keys[SETTING_CALLGRAPH], setup->stack_depth);
	encode_text(rc, SETTING_UNWIND, setup->unwind == UNWIND_FRAME_POINTERS ? "fp" : NULL);
	encode_unless_zero(rc, SETTING_STACK_SIZE, setup->stack_size);
	encode_processes(rc, &setup->processes);
	encode_text(rc, SETTING_CGROUP, setup->cgroup);
	encode_text(rc, SETTING_GROUP, setup->group);
	encode_number(rc, keys[SETTING_MAX_SIZE], setup->max_size);
	encode_number(rc, keys[SETTING_LOCKS], setup->locks);
	encode_text(rc, SETTING_LOCK_SAMPLE, sampling);
	encode_list(rc, PATH_KEY, &setup->paths);
}

bool setup_save(const struct setup *setup, struct error *err)
{
	AUTO(daemonrc_free) struct daemonrc rc = { 0 };

	setup_encode(setup, &rc);
	return daemonrc_save(&rc, err);
}
