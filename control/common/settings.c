#include "control/common/settings.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/pcprofd/place.h"
#include "daemon/process/cgroup.h"
#include "daemon/sources/paths/spec.h"
#include "lib/base/file.h"
#include "lib/base/file_name.h"
#include "lib/base/message.h"

#define OPTION_FOR(setting) (OPTION_FIRST_LONG + (setting))
#define NEEDED_TO_START "It is stored, but the daemon cannot start without it"

enum {
	OPTION_NO_LOCKS = OPTION_FOR(SETTING_PATH) + 1
};

static const struct option_spec shared_options[] = {
	{ OPTION_FOR(SETTING_CGROUP), "cgroup", "PATH",
	  "profile only this cgroup and those below it" },
	{ OPTION_FOR(SETTING_UNWIND), "unwind", "auto|fp",
	  "walk stacks with unwind tables (auto, the default) or frame pointers alone" },
	{ OPTION_FOR(SETTING_STACK_SIZE), "stack-size", "SIZE",
	  "bytes of stack to copy with each sample, at most 64k" },
	{ 0, NULL, NULL, "Locks and code paths" },
	{ OPTION_FOR(SETTING_LOCKS), "locks", NULL, "also measure lock contention" },
	{ OPTION_NO_LOCKS, "no-locks", NULL, "do not (the default)" },
	{ OPTION_FOR(SETTING_LOCK_SAMPLE), "lock-sample", "T,A,C",
	  "ignore waits under T ns; sample one in A uncontended acquisitions (0: none) and one in "
	  "C contended ones; default 1,1000,1" },
	{ OPTION_FOR(SETTING_PATH), "path", "SPEC",
	  "count and time FUNCTION, FILE:FUNCTION or NAME,begin=MARKER,end=MARKER; repeatable" },
	{ 0, NULL, NULL, "Storage and buffers" },
	{ OPTION_FOR(SETTING_GROUP), "group", "NAME", "let this group read the session" },
	{ OPTION_FOR(SETTING_MAX_SIZE), "max-size", "SIZE",
	  "coarsen, then drop, old samples to stay under this size; default 1G" },
	{ OPTION_FOR(SETTING_BUFFER_SIZE), "buffer-size", "N", "samples that all buffers hold" },
	{ OPTION_FOR(SETTING_BUFFER_WATERSHED), "buffer-watershed", "N",
	  "samples of room that are left when the collector wakes" },
	{ OPTION_FOR(SETTING_CPU_BUFFER_SIZE), "cpu-buffer-size", "N",
	  "samples that each CPU's buffer holds" },
};

static char *resolve_vmlinux(const char *value, struct error *err)
{
	/* The kernel's image is named after the file as it was given, so links stay. */
	AUTO_FREE char *path = file_name_absolute(value);

	return collector_check_vmlinux(path, err) ? TAKE(path) : NULL;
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
	AUTO(text_list_free) text_list images = { 0 };

	VECTOR_EACH(name, names)
		if (!add_image(&images, *name, err))
			return NULL;
	return images.count ? setup_list_text(&images) : xstrdup("none");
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
	return live_check_path(buffer_text(&text), err) ? buffer_take_text(&text) : NULL;
}

/* The daemon has another working directory, so a name that is relative to ours must not stay so. */
static char *resolve_cgroup(const char *value)
{
	AUTO_FREE char *real = file_name_real(value);
	AUTO_CLOSE int fd = cgroup_open(value, NULL);

	return *value == '.' || place_still_holds(real, fd) ? TAKE(real) : xstrdup(value);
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
static char *resolve(enum setting setting, const char *value, struct error *err)
{
	AUTO(setup_free) struct setup parsed = setup_default();
	struct session_options store;

	if (!setup_set(&parsed, setting, value, err))
		return NULL;
	if (!strcmp(value, "none"))
		return xstrdup(value);
	switch (setting) {
	case SETTING_SESSION_DIR:
		return resolve_directory(value, err);
	case SETTING_EVENT:
		return event_complete_spec(value, err);
	case SETTING_VMLINUX:
		return resolve_vmlinux(value, err);
	case SETTING_IMAGE:
		return resolve_images(&parsed.images, err);
	case SETTING_PID:
		return resolve_processes(&parsed.processes, err);
	case SETTING_CGROUP:
		return resolve_cgroup(value);
	case SETTING_GROUP:
		return setup_store_options(&parsed, &store, err) ? xstrdup(value) : NULL;
	case SETTING_PATH:
		return resolve_path_spec(value, err);
	default:
		return xstrdup(value);
	}
}

static bool narrows(const struct settings *settings, enum setting scope)
{
	const char *value = settings_get(settings, scope);

	return value && strcmp(value, "none") != 0;
}

bool settings_add(struct settings *settings, enum setting setting, const char *value,
		  struct error *err)
{
	AUTO_FREE char *resolved = resolve(setting, value, err);

	if (!resolved)
		return false;
	/* `-p 12 -p 34` means both. */
	if (setting == SETTING_PID && narrows(settings, setting) && strcmp(value, "none") != 0) {
		AUTO_FREE char *added = TAKE(resolved);

		resolved = xasprintf("%s%s", settings_get(settings, setting), added);
	}
	VECTOR_PUSH(&settings->changes, (struct setting_change){ setting, TAKE(resolved) });
	if (narrows(settings, SETTING_PID) && narrows(settings, SETTING_CGROUP))
		return fail(err, "give --pid or --cgroup, not both");
	return true;
}

const char *settings_get(const struct settings *settings, enum setting setting)
{
	for (size_t i = settings->changes.count; i--;)
		if (settings->changes.items[i].setting == setting)
			return settings->changes.items[i].value;
	return NULL;
}

bool settings_apply(const struct settings *settings, struct setup *setup, struct error *err)
{
	if (settings_get(settings, SETTING_EVENT))
		text_list_free(&setup->events);
	if (settings_get(settings, SETTING_PATH))
		text_list_free(&setup->paths);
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
	if (narrows(settings, SETTING_CGROUP))
		warn_of_missing_cgroup(settings_get(settings, SETTING_CGROUP));
	VECTOR_EACH(change, &settings->changes)
		if (change->setting == SETTING_PATH)
			warn_of_missing_file(change->value);
}

void settings_free(struct settings *settings)
{
	VECTOR_EACH(change, &settings->changes)
		free(change->value);
	VECTOR_FREE(&settings->changes);
}

static bool handle_option(void *settings, int id, const char *value, struct error *err)
{
	if (id == OPTION_NO_LOCKS)
		return settings_add(settings, SETTING_LOCKS, "0", err);
	return settings_add(settings, (enum setting)(id - OPTION_FIRST_LONG), value ? value : "1",
			    err);
}

struct option_group settings_option_group(struct settings *settings)
{
	return (struct option_group){ shared_options, COUNT_OF(shared_options), handle_option,
				      settings };
}
