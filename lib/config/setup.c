#include "lib/config/setup.h"

#include <grp.h>
#include <inttypes.h>
#include <strings.h>

#include "lib/store/directory.h"

#define DEFAULT_MAX_SIZE (UINT64_C(1) << 30)

enum {
	SMALLEST_MAX_SIZE = 1 << 20,
	SMALLEST_STACK_COPY = 64,
	MOST_BUFFERED_SAMPLES = 1 << 26,
	MOST_PROCESSES = 4096,
};

struct setup setup_default(void)
{
	return (struct setup){
		.separate = SEPARATE_LIBRARY,
		.max_size = DEFAULT_MAX_SIZE,
		.lock_sampling = { .threshold_ns = 1, .acquire_rate = 1000, .contention_rate = 1 },
	};
}

void setup_free(struct setup *setup)
{
	free(setup->directory);
	free(setup->next_directory);
	text_list_free(&setup->events);
	free(setup->vmlinux);
	text_list_free(&setup->images);
	VECTOR_FREE(&setup->processes);
	free(setup->cgroup);
	free(setup->group);
	text_list_free(&setup->paths);
	*setup = setup_default();
}

static bool is_none(const char *value)
{
	return !strcmp(value, "none");
}

static bool means_default(const char *value)
{
	return is_none(value) || !strcmp(value, "default");
}

static bool set_text(char **field, const char *value)
{
	free(*field);
	*field = is_none(value) ? NULL : xstrdup(value);
	return true;
}

static bool add_to_list(text_list *list, const char *value)
{
	if (is_none(value))
		text_list_free(list);
	else
		VECTOR_PUSH(list, xstrdup(value));
	return true;
}

static bool set_number(uint64_t *field, const char *value, uint64_t most, struct error *err)
{
	return parse_number(means_default(value) ? "0" : value, 0, most, field, err);
}

static bool add_separation(uint32_t *separate, const char *word, struct error *err)
{
	static const struct {
		const char *word;
		uint32_t bits;
	} modes[] = {
		{ "none", 0 },
		{ "lib", SEPARATE_LIBRARY },
		{ "library", SEPARATE_LIBRARY },
		{ "kernel", SEPARATE_LIBRARY | SEPARATE_KERNEL },
		{ "thread", SEPARATE_THREAD },
		{ "cpu", SEPARATE_CPU },
		{ "all", SEPARATE_LIBRARY | SEPARATE_KERNEL | SEPARATE_THREAD | SEPARATE_CPU },
	};

	for (size_t i = 0; i < COUNT_OF(modes); i++) {
		if (!strcasecmp(word, modes[i].word)) {
			*separate |= modes[i].bits;
			return true;
		}
	}
	return fail(err, "\"%s\" is not one of none, library, kernel, thread, cpu and all", word);
}

static bool set_separate(struct setup *setup, const char *value, struct error *err)
{
	AUTO(text_list_free) text_list words = { 0 };

	text_split(&words, value, ',');
	setup->separate = 0;
	VECTOR_EACH(word, &words)
		if (!add_separation(&setup->separate, *word + strspn(*word, " "), err))
			return false;
	return true;
}

static bool set_unwind(struct setup *setup, const char *value, struct error *err)
{
	if (!means_default(value) && strcmp(value, "auto") != 0 && strcmp(value, "fp") != 0)
		return fail(err, "\"%s\" is neither auto (unwind tables) nor fp (frame pointers)",
			    value);
	setup->unwind = strcmp(value, "fp") ? UNWIND_AUTO : UNWIND_FRAME_POINTERS;
	return true;
}

static bool set_stack_size(struct setup *setup, const char *value, struct error *err)
{
	uint64_t size = 0;

	if (!means_default(value) && !parse_size(value, &size, err))
		return false;
	/* 64k is how people write the kernel's limit. */
	if (size > UINT16_MAX + 1 || (size && size < SMALLEST_STACK_COPY))
		return fail(err, "%s is out of range: the kernel copies %d to %d bytes", value,
			    SMALLEST_STACK_COPY, LARGEST_STACK_COPY);
	setup->stack_size = size > LARGEST_STACK_COPY ? LARGEST_STACK_COPY : (size + 7) / 8 * 8;
	return true;
}

static bool set_max_size(struct setup *setup, const char *value, struct error *err)
{
	uint64_t size = is_none(value) ? 0 : DEFAULT_MAX_SIZE;

	if (!means_default(value) && !parse_size(value, &size, err))
		return false;
	if (size && size < SMALLEST_MAX_SIZE)
		return fail(err, "%s is too small for a session: give at least %dM, or none", value,
			    SMALLEST_MAX_SIZE >> 20);
	setup->max_size = size;
	return true;
}

static bool set_images(struct setup *setup, const char *value)
{
	text_list *images = &setup->images;

	text_list_free(images);
	text_split(images, value, ',');
	if (images->count == 1 && (is_none(images->items[0]) || !strcmp(images->items[0], "all")))
		text_list_free(images);
	return true;
}

static bool add_process(process_id_list *processes, char *item, struct error *err)
{
	uint64_t pid, birth = 0;

	if (processes->count == MOST_PROCESSES)
		return fail(err, "at most %d processes can be named: try --cgroup", MOST_PROCESSES);
	if (!parse_number(strsep(&item, "@"), 1, INT32_MAX, &pid, err) ||
	    (item && !parse_number(item, 0, UINT64_MAX, &birth, err)))
		return false;
	VECTOR_PUSH(processes, (struct process_id){ (uint32_t)pid, birth });
	return true;
}

/* PID[@BIRTH],... */
static bool set_processes(struct setup *setup, const char *value, struct error *err)
{
	AUTO_FREE char *copy = xstrdup(is_none(value) ? "" : value);

	VECTOR_FREE(&setup->processes);
	for (char *rest = copy; rest;) {
		char *item = strsep(&rest, ", \t\n");

		if (*item && !add_process(&setup->processes, item, err))
			return false;
	}
	return true;
}

static bool set_lock_sampling(struct setup *setup, const char *value, struct error *err)
{
	AUTO(text_list_free) text_list fields = { 0 };
	uint64_t threshold, acquire, contention;

	if (means_default(value)) {
		setup->lock_sampling = setup_default().lock_sampling;
		return true;
	}
	text_split(&fields, value, ',');
	if (fields.count != 3)
		return fail(err,
			    "write SPIN_THRESHOLD,ACQUIRE_RATE,CONTENTION_RATE, like 1,1000,1");
	if (!parse_number(fields.items[0], 0, INT64_MAX, &threshold, err))
		return fail_context(err, "the threshold, in nanoseconds");
	if (!parse_number(fields.items[1], 0, INT32_MAX, &acquire, err))
		return fail_context(err, "the acquire rate");
	if (!parse_number(fields.items[2], 1, INT32_MAX, &contention, err))
		return fail_context(err, "the contention rate");
	setup->lock_sampling =
		(struct lock_sampling){ threshold, (uint32_t)acquire, (uint32_t)contention };
	return true;
}

static bool set_flag(bool *flag, const char *value, struct error *err)
{
	uint64_t number;

	if (!parse_number(value, 0, 1, &number, err))
		return false;
	*flag = number;
	return true;
}

bool setup_set(struct setup *setup, enum setting setting, const char *value, struct error *err)
{
	if (!value[strspn(value, ", \t\n")])
		return fail(err, "the value is empty");
	switch (setting) {
	case SETTING_SESSION_DIR:
		set_text(&setup->next_directory, "none");
		return set_text(&setup->directory, value);
	case SETTING_NEXT_SESSION_DIR:
		return set_text(&setup->next_directory, value);
	case SETTING_EVENT:
		return add_to_list(&setup->events, value);
	case SETTING_SEPARATE:
		return set_separate(setup, value, err);
	case SETTING_CALLGRAPH:
		return set_number(&setup->stack_depth, value, DEEPEST_STACK, err);
	case SETTING_UNWIND:
		return set_unwind(setup, value, err);
	case SETTING_STACK_SIZE:
		return set_stack_size(setup, value, err);
	case SETTING_VMLINUX:
		setup->no_vmlinux = false;
		return set_text(&setup->vmlinux, value);
	case SETTING_NO_VMLINUX:
		set_text(&setup->vmlinux, "none");
		return set_flag(&setup->no_vmlinux, value, err);
	case SETTING_IMAGE:
		return set_images(setup, value);
	case SETTING_BUFFER_SIZE:
		return set_number(&setup->buffer_size, value, MOST_BUFFERED_SAMPLES, err);
	case SETTING_BUFFER_WATERSHED:
		return set_number(&setup->buffer_watershed, value, MOST_BUFFERED_SAMPLES, err);
	case SETTING_CPU_BUFFER_SIZE:
		return set_number(&setup->cpu_buffer_size, value, MOST_BUFFERED_SAMPLES, err);
	case SETTING_PID:
		if (!is_none(value))
			set_text(&setup->cgroup, "none");
		return set_processes(setup, value, err);
	case SETTING_CGROUP:
		if (!is_none(value))
			VECTOR_FREE(&setup->processes);
		return set_text(&setup->cgroup, value);
	case SETTING_GROUP:
		return set_text(&setup->group, value);
	case SETTING_MAX_SIZE:
		return set_max_size(setup, value, err);
	case SETTING_LOCKS:
		return set_flag(&setup->locks, value, err);
	case SETTING_LOCK_SAMPLE:
		return set_lock_sampling(setup, value, err);
	case SETTING_PATH:
		return add_to_list(&setup->paths, value);
	}
	return false;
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

char *setup_lock_sampling_text(struct lock_sampling sampling)
{
	return xasprintf("%" PRIu64 ",%u,%u", sampling.threshold_ns, sampling.acquire_rate,
			 sampling.contention_rate);
}

char *setup_list_text(const text_list *list)
{
	struct buffer text = { 0 };

	VECTOR_EACH(item, list)
		buffer_printf(&text, "%s%s", text.size ? "," : "", *item);
	return buffer_take_text(&text);
}

char *setup_pids_text(const struct setup *setup)
{
	struct buffer text = { 0 };

	VECTOR_EACH(process, &setup->processes)
		buffer_printf(&text, "%s%u", text.size ? "," : "", process->pid);
	return buffer_take_text(&text);
}
