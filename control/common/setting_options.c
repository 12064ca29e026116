/*
 * The table in lib/config knows only the form of each value. A value from a command line is also
 * checked against this machine here, and made independent of the working directory, because the
 * daemon reads it later and elsewhere.
 */
#include "control/common/setting_options.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/kernel/running.h"
#include "daemon/pcprofd/shared/private_file.h"
#include "daemon/process/cgroup.h"
#include "daemon/sources/paths/paths.h"
#include "daemon/sources/paths/spec.h"
#include "events/events.h"
#include "lib/base/file.h"
#include "lib/base/file_name.h"
#include "lib/base/message.h"

#define NEEDED_TO_START "It is stored, but the daemon cannot start without it"

static char *resolve_vmlinux(const char *value, struct error *err)
{
	/*
	 * Links are not resolved, because the kernel's image is named after the file as it was
	 * given.
	 */
	AUTO_FREE char *path = file_name_absolute(value);

	return running_check_vmlinux(path, err) ? TAKE(path) : NULL;
}

static bool add_image(text_list *images, const char *name, struct error *err)
{
	if (!access(name, F_OK) || *name == '/')
		VECTOR_PUSH(images, file_name_real(name));
	else if (!strcmp(name, "vmlinux") || !strcmp(name, "no-vmlinux"))
		VECTOR_PUSH(images, xstrdup(name));
	else
		return fail(err, "there is no file %s: give the path of a program or library",
			    name);
	if (*name == '/' && access(name, F_OK))
		message_warning("--image: %s does not exist yet", name);
	return true;
}

static char *resolve_images(const text_list *names, struct error *err)
{
	AUTO(setup_free) struct setup resolved = setup_default();

	VECTOR_EACH(name, names)
		if (!add_image(&resolved.images, *name, err))
			return NULL;
	return names->count ? setup_changed_value(&resolved, SETTING(images)) : xstrdup("none");
}

static char *resolve_processes(const process_id_list *processes, struct error *err)
{
	AUTO(buffer_free) struct buffer text = { 0 };

	VECTOR_EACH(process, processes) {
		struct process_id id;

		if (!process_id_of(process->pid, &id)) {
			fail(err, "there is no process %u", process->pid);
			return NULL;
		}
		buffer_printf(&text, "%u@%" PRIu64 ",", id.pid, id.birth);
	}
	return buffer_take_text(&text);
}

static bool add_probed_file(struct buffer *out, const char *file, struct error *err)
{
	AUTO_FREE char *absolute = file_name_absolute(file);

	buffer_add_text(out, absolute);
	return *file == '/' || !access(file, F_OK) ||
	       fail(err, "there is no file %s: give the path of a program or library", file);
}

/* Makes the files that it names absolute. */
static char *resolve_path_spec(const char *value, struct error *err)
{
	AUTO(path_spec_free) struct path_spec spec = { 0 };
	AUTO(buffer_free) struct buffer text = { 0 };

	if (!path_spec_parse(&spec, value, err))
		return NULL;
	/* The parsed parts lie in a copy of the value, each at its own offset. */
	for (size_t offset = 0; value[offset];) {
		const char *part = spec.storage + offset;

		if (part != spec.begin.file && part != spec.end.file)
			buffer_add_byte(&text, (uint8_t)value[offset++]);
		else if (add_probed_file(&text, part, err))
			offset += strlen(part);
		else
			return NULL;
	}
	return paths_check(buffer_text(&text), err) ? buffer_take_text(&text) : NULL;
}

/* The daemon has another working directory, so a name that is relative to ours must not stay so. */
static char *resolve_cgroup(const char *value)
{
	AUTO_FREE char *real = file_name_real(value);
	AUTO_CLOSE int fd = cgroup_open(value, NULL);

	return *value == '.' || path_still_names(real, fd) ? TAKE(real) : xstrdup(value);
}

static char *resolve_directory(const char *value, struct error *err)
{
	struct stat status;

	if (stat(value, &status) ? errno != ENOTDIR : S_ISDIR(status.st_mode))
		return file_name_real(value);
	fail(err, "%s is not a directory: sessions are kept in DIR/samples", value);
	return NULL;
}

/* The value as it is stored, or NULL. */
static char *resolve(const struct setting *setting, const char *value, struct error *err)
{
	AUTO(setup_free) struct setup parsed = setup_default();
	struct session_options store;

	if (!setup_set(&parsed, setting, value, err))
		return NULL;
	if (!strcmp(value, "none"))
		return xstrdup(value);
	if (setting == SETTING(directory))
		return resolve_directory(value, err);
	if (setting == SETTING(events))
		return event_complete_spec(value, err);
	if (setting == SETTING(vmlinux))
		return resolve_vmlinux(value, err);
	if (setting == SETTING(images))
		return resolve_images(&parsed.images, err);
	if (setting == SETTING(processes))
		return resolve_processes(&parsed.processes, err);
	if (setting == SETTING(cgroup))
		return resolve_cgroup(value);
	if (setting == SETTING(paths))
		return resolve_path_spec(value, err);
	if (setting == SETTING(group) && !setup_store_options(&parsed, &store, err))
		return NULL;
	return xstrdup(value);
}

static bool narrows(const struct settings *settings, const struct setting *scope)
{
	const char *value = settings_get(settings, scope);

	return value && strcmp(value, "none") != 0;
}

bool settings_add(struct settings *settings, const struct setting *setting, const char *value,
		  struct error *err)
{
	AUTO_FREE char *resolved = resolve(setting, value, err);

	if (!resolved)
		return false;
	/* `-p 12 -p 34` means both. */
	if (setting == SETTING(processes) && narrows(settings, setting) &&
	    strcmp(value, "none") != 0) {
		AUTO_FREE char *added = TAKE(resolved);

		resolved = xasprintf("%s%s", settings_get(settings, setting), added);
	}
	VECTOR_PUSH(&settings->changes, (struct setting_change){ setting, TAKE(resolved) });
	if (narrows(settings, SETTING(processes)) && narrows(settings, SETTING(cgroup)))
		return fail(err, "give --pid or --cgroup, not both");
	return true;
}

const char *settings_get(const struct settings *settings, const struct setting *setting)
{
	for (size_t i = settings->changes.count; i--;)
		if (settings->changes.items[i].setting == setting)
			return settings->changes.items[i].value;
	return NULL;
}

bool settings_apply(const struct settings *settings, struct setup *setup, struct error *err)
{
	VECTOR_EACH(change, &settings->changes)
		if (change->setting->type->repeats)
			text_list_free(setting_field(setup, change->setting));
	VECTOR_EACH(change, &settings->changes)
		if (!setup_set(setup, change->setting, change->value, err))
			return false;
	if (setup->buffer_size && setup->buffer_watershed >= setup->buffer_size)
		return fail(err,
			    "--buffer-watershed (%" PRIu64
			    ") must be less than --buffer-size (%" PRIu64 ")",
			    setup->buffer_watershed, setup->buffer_size);
	return true;
}

static void warn_of_missing_file(const char *path)
{
	AUTO(path_spec_free) struct path_spec spec;

	if (!path_spec_parse(&spec, path, NULL))
		return;
	const bool begin_is_missing = spec.begin.file && access(spec.begin.file, F_OK);
	const char *file = begin_is_missing ? spec.begin.file : spec.end.file;

	if (file && access(file, F_OK))
		message_warning("--path: %s does not exist yet. " NEEDED_TO_START, file);
}

static void warn_of_missing_cgroup(const char *name)
{
	struct error err;
	AUTO_CLOSE int fd = cgroup_open(name, &err);

	if (fd < 0)
		message_warning("--cgroup: %s. " NEEDED_TO_START, err.message);
}

void settings_warn_of_missing(const struct settings *settings)
{
	if (narrows(settings, SETTING(cgroup)))
		warn_of_missing_cgroup(settings_get(settings, SETTING(cgroup)));
	VECTOR_EACH(change, &settings->changes)
		if (change->setting == SETTING(paths))
			warn_of_missing_file(change->value);
}

void settings_free(struct settings *settings)
{
	VECTOR_EACH(change, &settings->changes)
		free(change->value);
	VECTOR_FREE(&settings->changes);
	VECTOR_FREE(&settings->options);
}

static int option_id(const struct setting *setting, enum settings_command command)
{
	const int letter = command == SETTINGS_OF_PCONTROL ? setting->pcontrol_letter
							   : setting->pcrecord_letter;

	return letter ? letter : OPTION_FIRST_LONG + (int)(setting - setting_table);
}

static int negation_id(const struct setting *setting)
{
	return OPTION_FIRST_LONG + (int)setting_count + (int)(setting - setting_table);
}

static bool handle_option(void *context, int id, const char *value, struct error *err)
{
	struct settings *settings = context;
	const struct setting *setting = setting_table;

	while (id != option_id(setting, settings->command) && id != negation_id(setting))
		setting++;
	if (!value)
		value = id == negation_id(setting) ? "0" : "1";
	return settings_add(settings, setting, value, err);
}

static void add_options(struct settings *settings, const struct setting *setting)
{
	if (!setting->option ||
	    (setting->pcontrol_only && settings->command != SETTINGS_OF_PCONTROL))
		return;
	VECTOR_PUSH(&settings->options,
		    (struct option_spec){ option_id(setting, settings->command), setting->option,
					  setting->argument, setting->help });
	if (setting->negation)
		VECTOR_PUSH(&settings->options,
			    (struct option_spec){ negation_id(setting), setting->negation, NULL,
						  "do not (the default)" });
}

struct option_group settings_option_group(struct settings *settings, enum settings_command command)
{
	/* The first section continues under the heading that the command has just given. */
	static const char *const headings[SECTION_COUNT] = {
		[SECTION_PROBES] = "Locks and code paths",
		[SECTION_STORAGE] = "Storage and buffers",
	};

	settings->command = command;
	for (enum setting_section section = 0; section < SECTION_COUNT; section++) {
		if (headings[section])
			VECTOR_PUSH(&settings->options,
				    (struct option_spec){ .help = headings[section] });
		SETTING_EACH(setting) {
			if (setting->section == section)
				add_options(settings, setting);
		}
	}
	return (struct option_group){ settings->options.items, settings->options.count,
				      handle_option, settings };
}
