/* How each kind of setting is parsed, stored and shown. The general kinds come first. */
#include "lib/config/setting_types.h"

#include <inttypes.h>
#include <strings.h>

#include "lib/base/memory.h"

enum {
	SMALLEST_MAX_SIZE = 1 << 20,
	SMALLEST_STACK_COPY = 64,
	MOST_PROCESSES = 4096,
};

static bool is_none(const char *value)
{
	return !strcmp(value, "none");
}

static bool means_default(const char *value)
{
	return is_none(value) || !strcmp(value, "default");
}

static bool parse_flag(struct setup *setup, const struct setting *setting, const char *value,
		       struct error *err)
{
	uint64_t number;

	if (!parse_number(value, 0, 1, &number, err))
		return false;
	*(bool *)setting_field(setup, setting) = number;
	return true;
}

static void format_flag(const struct setup *setup, const struct setting *setting,
			struct buffer *out)
{
	buffer_add_text(out, *(bool *)setting_field(setup, setting) ? "1" : "0");
}

static void describe_flag(const struct setup *setup, const struct setting *setting,
			  struct buffer *out)
{
	if (*(bool *)setting_field(setup, setting))
		setting_add_line(out, setting->label, "on");
}

const struct setting_type flag_type = { parse_flag, format_flag, .describe = describe_flag };

static bool parse_bounded(struct setup *setup, const struct setting *setting, const char *value,
			  struct error *err)
{
	return parse_number(means_default(value) ? "0" : value, 0, setting->most,
			    setting_field(setup, setting), err);
}

static void format_number(const struct setup *setup, const struct setting *setting,
			  struct buffer *out)
{
	buffer_printf(out, "%" PRIu64, *(uint64_t *)setting_field(setup, setting));
}

const struct setting_type number_type = { parse_bounded, .format = format_number };

static void free_text(void *field)
{
	free(TAKE(*(char **)field));
}

static bool parse_text(struct setup *setup, const struct setting *setting, const char *value,
		       struct error *err)
{
	char **field = setting_field(setup, setting);

	(void)err;
	free(*field);
	*field = is_none(value) ? NULL : xstrdup(value);
	return true;
}

static void format_text(const struct setup *setup, const struct setting *setting,
			struct buffer *out)
{
	const char *text = *(char **)setting_field(setup, setting);

	buffer_add_text(out, text ? text : "");
}

const struct setting_type text_type = { parse_text, format_text, .free = free_text };

static void free_list(void *field)
{
	text_list_free(field);
}

static bool parse_item(struct setup *setup, const struct setting *setting, const char *value,
		       struct error *err)
{
	text_list *list = setting_field(setup, setting);

	(void)err;
	if (is_none(value))
		text_list_free(list);
	else
		VECTOR_PUSH(list, xstrdup(value));
	return true;
}

const struct setting_type repeated_type = { parse_item, .free = free_list, .repeats = true };

/* Every command reads daemonrc, each from a working directory of its own. */
static bool decode_path(struct setup *setup, const struct setting *setting, const char *key,
			const char *value, struct error *err)
{
	(void)key;
	return *value == '/' ? setup_set(setup, setting, value, err)
			     : fail(err, "\"%s\" is not an absolute path", value);
}

/* Choosing a directory also cancels one that was waiting to take over. */
static bool parse_directory(struct setup *setup, const struct setting *setting, const char *value,
			    struct error *err)
{
	free_text(&setup->next_directory);
	return parse_text(setup, setting, value, err);
}

const struct setting_type directory_type = { parse_directory, format_text, free_text,
					     .decode = decode_path };

static void encode_event_count(const struct setup *setup, const struct setting *setting,
			       struct daemonrc *rc)
{
	AUTO_FREE char *count = xasprintf("%zu", setup->events.count);

	(void)setting;
	daemonrc_add(rc, "NR_CHOSEN", count);
}

const struct setting_type events_type = { parse_item, .free = free_list, .repeats = true,
					  .encode = encode_event_count };

static const struct separation {
	const char *word, *key;
	uint32_t bit;
} separations[] = {
	{ "library", "SEPARATE_LIB", SEPARATE_LIBRARY },
	{ "kernel", "SEPARATE_KERNEL", SEPARATE_KERNEL },
	{ "thread", "SEPARATE_THREAD", SEPARATE_THREAD },
	{ "cpu", "SEPARATE_CPU", SEPARATE_CPU },
};

static bool add_separation(uint32_t *separate, const char *word, struct error *err)
{
	const char *name = strcasecmp(word, "lib") ? word : "library";
	uint32_t bits = 0;

	for (size_t i = 0; i < COUNT_OF(separations); i++)
		if (!strcasecmp(name, separations[i].word) || !strcasecmp(name, "all"))
			bits |= separations[i].bit;
	*separate |= bits | (bits & SEPARATE_KERNEL ? SEPARATE_LIBRARY : 0);
	return bits || !strcasecmp(word, "none") ||
	       fail(err, "\"%s\" is not one of none, library, kernel, thread, cpu and all", word);
}

static bool parse_separate(struct setup *setup, const struct setting *setting, const char *value,
			   struct error *err)
{
	AUTO(text_list_free) text_list words = { 0 };

	(void)setting;
	text_split(&words, value, ',');
	setup->separate = 0;
	VECTOR_EACH(word, &words)
		if (!add_separation(&setup->separate, *word + strspn(*word, " "), err))
			return false;
	return true;
}

static void encode_separate(const struct setup *setup, const struct setting *setting,
			    struct daemonrc *rc)
{
	(void)setting;
	for (size_t i = 0; i < COUNT_OF(separations); i++)
		daemonrc_add(rc, separations[i].key,
			     setup->separate & separations[i].bit ? "1" : "0");
}

static const struct separation *find_separation(const char *key)
{
	for (size_t i = 0; i < COUNT_OF(separations); i++)
		if (!strcmp(key, separations[i].key))
			return &separations[i];
	return NULL;
}

static bool is_separation_key(const char *key)
{
	return find_separation(key);
}

static bool decode_separate(struct setup *setup, const struct setting *setting, const char *key,
			    const char *value, struct error *err)
{
	const uint32_t bit = find_separation(key)->bit;
	uint64_t on;

	(void)setting;
	if (!parse_number(value, 0, 1, &on, err))
		return false;
	setup->separate = on ? setup->separate | bit : setup->separate & ~bit;
	return true;
}

/* The spaces are opcontrol's: one before each word except "library". */
static void describe_separate(const struct setup *setup, const struct setting *setting,
			      struct buffer *out)
{
	buffer_printf(out, "%s: %s", setting->label, setup->separate ? "" : "none");
	for (size_t i = 0; i < COUNT_OF(separations); i++)
		if (setup->separate & separations[i].bit)
			buffer_printf(out, "%s%s", i ? " " : "", separations[i].word);
	buffer_add_byte(out, '\n');
}

const struct setting_type separate_type = { parse_separate, .owns_key = is_separation_key,
					    .encode = encode_separate, .decode = decode_separate,
					    .describe = describe_separate };

/* --vmlinux and --no-vmlinux undo each other and share a key, where "none" means the second. */
static bool parse_vmlinux(struct setup *setup, const struct setting *setting, const char *value,
			  struct error *err)
{
	setup->no_vmlinux = false;
	return parse_text(setup, setting, value, err);
}

static bool parse_no_vmlinux(struct setup *setup, const struct setting *setting, const char *value,
			     struct error *err)
{
	free_text(&setup->vmlinux);
	return parse_flag(setup, setting, value, err);
}

static void format_vmlinux(const struct setup *setup, const struct setting *setting,
			   struct buffer *out)
{
	if (setup->no_vmlinux)
		buffer_add_text(out, "none");
	else
		format_text(setup, setting, out);
}

static bool decode_vmlinux(struct setup *setup, const struct setting *setting, const char *key,
			   const char *value, struct error *err)
{
	return is_none(value) ? setup_set(setup, SETTING(no_vmlinux), "1", err)
			      : decode_path(setup, setting, key, value, err);
}

const struct setting_type vmlinux_type = { parse_vmlinux, format_vmlinux, free_text,
					   .decode = decode_vmlinux };
const struct setting_type no_vmlinux_type = { .parse = parse_no_vmlinux };

static bool parse_images(struct setup *setup, const struct setting *setting, const char *value,
			 struct error *err)
{
	text_list *images = setting_field(setup, setting);

	(void)err;
	text_list_free(images);
	text_split(images, value, ',');
	if (images->count == 1 && (is_none(images->items[0]) || !strcmp(images->items[0], "all")))
		text_list_free(images);
	return true;
}

static void format_images(const struct setup *setup, const struct setting *setting,
			  struct buffer *out)
{
	const text_list *images = setting_field(setup, setting);

	VECTOR_EACH(image, images)
		buffer_printf(out, "%s%s", image == images->items ? "" : ",", *image);
}

const struct setting_type images_type = { parse_images, format_images, .free = free_list };

static bool parse_unwind(struct setup *setup, const struct setting *setting, const char *value,
			 struct error *err)
{
	(void)setting;
	if (!means_default(value) && strcmp(value, "auto") != 0 && strcmp(value, "fp") != 0)
		return fail(err, "\"%s\" is neither auto (unwind tables) nor fp (frame pointers)",
			    value);
	setup->unwind = strcmp(value, "fp") ? UNWIND_AUTO : UNWIND_FRAME_POINTERS;
	return true;
}

static void format_unwind(const struct setup *setup, const struct setting *setting,
			  struct buffer *out)
{
	(void)setting;
	buffer_add_text(out, setup->unwind == UNWIND_AUTO ? "auto" : "fp");
}

const struct setting_type unwind_type = { parse_unwind, .format = format_unwind };

static bool parse_stack_size(struct setup *setup, const struct setting *setting, const char *value,
			     struct error *err)
{
	uint64_t size = 0;

	(void)setting;
	if (!means_default(value) && !parse_size(value, &size, err))
		return false;
	/* The kernel's limit is a few bytes short of 64k, which is how people write it. */
	if (size > UINT16_MAX + 1 || (size && size < SMALLEST_STACK_COPY))
		return fail(err, "%s is out of range: the kernel copies %d to %d bytes", value,
			    SMALLEST_STACK_COPY, LARGEST_STACK_COPY);
	setup->stack_size = size > LARGEST_STACK_COPY ? LARGEST_STACK_COPY : (size + 7) / 8 * 8;
	return true;
}

const struct setting_type stack_size_type = { parse_stack_size, .format = format_number };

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

static void free_processes(void *field)
{
	VECTOR_FREE((process_id_list *)field);
}

/* The value is PID[@BIRTH],... Choosing processes undoes a cgroup, and the other way round. */
static bool parse_processes(struct setup *setup, const struct setting *setting, const char *value,
			    struct error *err)
{
	AUTO_FREE char *copy = xstrdup(value);

	free_processes(setting_field(setup, setting));
	if (is_none(value))
		return true;
	free_text(&setup->cgroup);
	for (char *rest = copy; rest;) {
		char *item = strsep(&rest, ", \t\n");

		if (*item && !add_process(&setup->processes, item, err))
			return false;
	}
	return true;
}

static void format_processes(const struct setup *setup, const struct setting *setting,
			     struct buffer *out)
{
	(void)setting;
	VECTOR_EACH(process, &setup->processes)
		buffer_printf(out, "%s%u@0x%" PRIx64, process == setup->processes.items ? "" : ",",
			      process->pid, process->birth);
}

static void describe_processes(const struct setup *setup, const struct setting *setting,
			       struct buffer *out)
{
	AUTO_FREE char *pids = setup_pids_text(setup);

	if (*pids)
		setting_add_line(out, setting->label, pids);
}

const struct setting_type processes_type = { parse_processes, format_processes, free_processes,
					     .describe = describe_processes };

static bool parse_cgroup(struct setup *setup, const struct setting *setting, const char *value,
			 struct error *err)
{
	if (!is_none(value))
		free_processes(&setup->processes);
	return parse_text(setup, setting, value, err);
}

const struct setting_type cgroup_type = { parse_cgroup, format_text, .free = free_text };

static bool parse_max_size(struct setup *setup, const struct setting *setting, const char *value,
			   struct error *err)
{
	uint64_t size = is_none(value) ? 0 : setup_default().max_size;

	(void)setting;
	if (!means_default(value) && !parse_size(value, &size, err))
		return false;
	if (size && size < SMALLEST_MAX_SIZE)
		return fail(err, "%s is too small for a session: give at least %dM, or none", value,
			    SMALLEST_MAX_SIZE >> 20);
	setup->max_size = size;
	return true;
}

static void format_max_size(const struct setup *setup, const struct setting *setting,
			    struct buffer *out)
{
	if (setup->max_size)
		format_number(setup, setting, out);
	else
		buffer_add_text(out, "none");
}

const struct setting_type max_size_type = { parse_max_size, .format = format_max_size };

static bool parse_lock_sampling(struct setup *setup, const struct setting *setting,
				const char *value, struct error *err)
{
	AUTO(text_list_free) text_list fields = { 0 };
	uint64_t threshold, acquire, contention;

	(void)setting;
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

static void format_lock_sampling(const struct setup *setup, const struct setting *setting,
				 struct buffer *out)
{
	const struct lock_sampling *sampling = setting_field(setup, setting);

	buffer_printf(out, "%" PRIu64 ",%u,%u", sampling->threshold_ns, sampling->acquire_rate,
		      sampling->contention_rate);
}

const struct setting_type lock_sampling_type = { parse_lock_sampling,
						 .format = format_lock_sampling };

static void describe_locks(const struct setup *setup, const struct setting *setting,
			   struct buffer *out)
{
	AUTO_FREE char *changed_sampling = setup_changed_value(setup, SETTING(lock_sampling));
	const struct lock_sampling sampling = setup->lock_sampling;

	if (!setup->locks && !changed_sampling)
		return;
	setting_add_line(out, setting->label, setup->locks ? "on" : "off");
	buffer_printf(out,
		      "Current Spinlock Spin Threshold = %" PRIu64 "\n"
		      "Current Spinlock Acquire Sample Rate = %u\n"
		      "Current Spinlock Contention Sample Rate = %u\n",
		      sampling.threshold_ns, sampling.acquire_rate, sampling.contention_rate);
}

const struct setting_type locks_type = { parse_flag, format_flag, .describe = describe_locks };

static bool parse_cpus(struct setup *setup, const struct setting *setting, const char *value,
		       struct error *err)
{
	number_list *cpus = setting_field(setup, setting);

	VECTOR_FREE(cpus);
	return is_none(value) || !strcmp(value, "all") || parse_number_list(value, cpus, err);
}

static void format_cpus(const struct setup *setup, const struct setting *setting,
			struct buffer *out)
{
	const number_list *cpus = setting_field(setup, setting);

	VECTOR_EACH(cpu, cpus)
		buffer_printf(out, "%s%" PRIu32, cpu == cpus->items ? "" : ",", *cpu);
}

const struct setting_type cpus_type = { parse_cpus, format_cpus, .free = vector_free };
