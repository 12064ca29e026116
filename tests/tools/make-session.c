/*
 * make-session FILE.db [MAX-SIZE] <DESCRIPTION: writes an exact session for a test, or adds runs to
 * one. Only with a size (0 for no limit) do slices merge with age.
 *
 * Each line is a word and then KEY=VALUE pairs, all optional but those in capitals. A value may be
 * in double quotes, and may hold \n, \t, \xNN, \" and \\. A # starts a comment line.
 *
 *   run      host kernel machine cpu_name mhz cpus collector target uuid started depth clean
 *            separate (none, or a list of library, kernel, thread and cpu)
 *   event    NAME count mask description mask_description kernel user frequency
 *   warning  TEXT
 *   property KEY VALUE
 *   image    PATH identity kind (file kernel module vdso jit unknown source) file
 *            names (unread none exports full)
 *   segment  IMAGE offset size address
 *   symbol   IMAGE NAME offset size
 *   slice    start end (Unix seconds; by default the second after the last slice)
 *            timed (1 for a slice that has milliseconds although no count in it has `at`)
 *   count    TASK PLACE samples period event (its number) mode (user or kernel)
 *            at (seconds from the run's start; without it the count has no fine time)
 *            every (seconds between the samples, from `at` on) or length (seconds: one wait)
 *   loss     event lost throttles enabled_ns running_ns
 *   lock     TASK PLACE name id type (a number), and any field of struct lock_figures
 *   path     TASK NAME source histogram (BUCKET:COUNT,...), and any field of struct path_figures
 *
 * TASK is app (none for a kernel thread; by default the image), pid, tid, cpu, thread, command,
 * command_line, process_birth, thread_birth, state (running runnable io lock sleeping), waker,
 * waker_pid and waker_tid. PLACE is image
 * (by default the app), symbol, offset (from the symbol, if there is one) and stack. A stack lists
 * the callers, outermost first: [truncated];main;/lib/libc.so!qsort+0x10;/bin/app!0x1234. One with
 * no image of its own is in the place's.
 *
 * A run, an event, a slice, an image or a symbol that is needed and was not described is made up.
 * Describing an image again with another identity starts a new version of it.
 */
#include <stdio.h>

#include "lib/base/clock.h"
#include "lib/base/message.h"
#include "lib/base/parse.h"
#include "lib/store/directory.h"

#define FIRST_START (1700000000 * SECOND)

enum {
	SYMBOL_SIZE = 0x100,
	FIRST_SYMBOL = 0x1000
};

struct pair {
	const char *key, *value;
	bool used;
};

static struct session_writer *writer;
static struct tally tally;
static struct run run;
static bool in_slice, ends_cleanly, has_start;
static VECTOR(struct pair) pairs;
static size_t line_number;
static struct error err;

static void check(bool succeeded)
{
	if (!succeeded)
		exit(message_error("line %zu: %s", line_number, err.message));
}

static const char *text(const char *key, const char *fallback)
{
	VECTOR_EACH(pair, &pairs) {
		if (!strcmp(pair->key, key)) {
			pair->used = true;
			return pair->value;
		}
	}
	return fallback;
}

static const char *required(const char *key)
{
	const char *value = text(key, NULL);

	if (!value)
		exit(message_error("line %zu: %s= is missing", line_number, key));
	return value;
}

static uint64_t to_number(const char *digits)
{
	uint64_t value = 0;

	check(parse_number(digits, 0, UINT64_MAX, &value, &err));
	return value;
}

static uint64_t number(const char *key, uint64_t fallback)
{
	const char *digits = text(key, NULL);

	return digits ? to_number(digits) : fallback;
}

static int64_t moment(const char *key, int64_t fallback)
{
	const char *seconds = text(key, NULL);
	char *rest;

	if (!seconds)
		return fallback;
	const int64_t whole = strtoll(seconds, &rest, 10);

	return whole * SECOND + (int64_t)(strtod(rest, NULL) * SECOND + 0.5);
}

/* The word's position among those in `choices`. */
static uint32_t position(const char *word, const char *choices)
{
	AUTO(text_list_free) text_list words = { 0 };

	text_split(&words, choices, ' ');
	for (uint32_t i = 0; i < words.count; i++)
		if (!strcmp(words.items[i], word))
			return i;
	exit(message_error("line %zu: %s is not one of: %s", line_number, word, choices));
}

static uint32_t find_image(const char *path)
{
	for (uint32_t i = tally.images.count; i--;)
		if (!strcmp(tally_image(&tally, i)->key.path, path))
			return i;
	if (!strcmp(path, "vmlinux") || !strcmp(path, "no-vmlinux"))
		return tally_add_image(&tally, IMAGE_KERNEL, path, "");
	return tally_add_image(&tally, IMAGE_FILE, path, "");
}

static uint64_t add_symbol(uint32_t image, const char *name, uint64_t offset, uint64_t size)
{
	struct tally_image *entry = tally_image(&tally, image);
	const symbol_list *symbols = &entry->symbols;

	if (offset == UINT64_MAX)
		offset = symbols->count ? symbols->items[symbols->count - 1].offset +
						  symbols->items[symbols->count - 1].size
					: FIRST_SYMBOL;
	if (entry->names < NAMES_EXPORTS)
		entry->names = NAMES_FULL;
	tally_add_symbol(&tally, image, (struct image_symbol){ offset, size, name });
	return offset;
}

static uint64_t find_symbol(uint32_t image, const char *name)
{
	VECTOR_EACH(symbol, &tally_image(&tally, image)->symbols)
		if (!strcmp(symbol->name, name))
			return symbol->offset;
	return add_symbol(image, name, UINT64_MAX, SYMBOL_SIZE);
}

/* The images, tasks and frames stay for the next slice. */
static void clear_entries(void)
{
	table_clear(&tally.counts);
	table_clear(&tally.losses);
	table_clear(&tally.locks);
	table_clear(&tally.paths);
	tally.moments.count = 0;
}

static void end_slice(void)
{
	if (!in_slice)
		return;
	if (!has_start)
		run.started = tally.start;
	has_start = true;
	check(session_put_run(writer, &run, &err) && session_append(writer, &tally, &err));
	clear_entries();
	tally.timed = false;
	in_slice = false;
}

static void end_run(void)
{
	if (!run.host)
		return;
	end_slice();
	run.clean = ends_cleanly;
	check(session_put_run(writer, &run, &err));
	run_free(&run);
}

static void start_run(void)
{
	run_init(&run);
	run_set_text(&run.host, "testhost");
	run_set_text(&run.kernel_release, "6.1.0");
	run_set_text(&run.machine, "x86_64");
	run_set_text(&run.cpu_name, "Test CPU");
	run_set_text(&run.collector, "pcprofd");
	run_set_text(&run.target, "system");
	run.cpu_mhz = 2000;
	run.cpu_count = 2;
	run.separate = SEPARATE_LIBRARY;
	run.started = run.ended = tally.end;
	ends_cleanly = true;
	has_start = false;
}

static void read_run(void)
{
	AUTO(text_list_free) text_list modes = { 0 };
	AUTO_FREE char *uuid = NULL;

	end_run();
	start_run();
	run_set_text(&run.host, text("host", run.host));
	run_set_text(&run.kernel_release, text("kernel", run.kernel_release));
	run_set_text(&run.machine, text("machine", run.machine));
	run_set_text(&run.cpu_name, text("cpu_name", run.cpu_name));
	run_set_text(&run.collector, text("collector", run.collector));
	run_set_text(&run.target, text("target", run.target));
	run.cpu_mhz = (uint32_t)number("mhz", run.cpu_mhz);
	run.cpu_count = (uint32_t)number("cpus", run.cpu_count);
	run.stack_depth = (uint32_t)number("depth", 0);
	uuid = xstrdup(text("uuid", run.uuid));
	strncpy(run.uuid, uuid, sizeof run.uuid - 1);
	has_start = text("started", NULL);
	run.started = run.ended = tally.end = moment("started", tally.end);
	ends_cleanly = number("clean", 1);
	text_split(&modes, text("separate", "library"), ',');
	run.separate = 0;
	VECTOR_EACH(mode, &modes)
		run.separate |= 1U << position(*mode, "none library kernel thread cpu") >> 1;
}

static void read_event(void)
{
	const struct run_event event = {
		.name = (char *)required("name"),
		.description = (char *)text("description", ""),
		.mask_description = (char *)text("mask_description", ""),
		.count = number("count", MILLISECOND),
		.unit_mask = number("mask", 0),
		.kernel = number("kernel", 1),
		.user = number("user", 1),
		.frequency = number("frequency", 0),
	};

	run_add_event(&run, &event);
}

static void read_warning(void)
{
	run_add_warning(&run, required("text"));
}

static void read_property(void)
{
	run_set_property(&run, required("key"), required("value"));
}

static void read_image(void)
{
	const char *path = required("path"), *file = text("file", NULL);
	const char *kind = text("kind", text_ends_with(path, "vmlinux") ? "kernel" : "file");
	const uint32_t added = tally_add_image(
		&tally, position(kind, "file kernel module vdso jit unknown source"), path,
		text("identity", ""));
	struct tally_image *image = tally_image(&tally, added);

	image->names = position(text("names", "none"), "unread none exports full");
	image->file = file ? pool_intern(&tally.strings, file) : NULL;
}

static void read_segment(void)
{
	struct tally_image *image = tally_image(&tally, find_image(required("image")));

	VECTOR_PUSH(&image->segments,
		    (struct image_segment){ number("offset", 0), number("size", UINT32_MAX),
					    number("address", 0) });
}

static void read_symbol(void)
{
	add_symbol(find_image(required("image")), required("name"), number("offset", UINT64_MAX),
		   number("size", SYMBOL_SIZE));
}

static void start_slice(int64_t start)
{
	if (!run.events.count)
		run_add_event(&run, &(struct run_event){ .name = "CPU_CLOCK",
							 .count = MILLISECOND,
							 .kernel = true,
							 .user = true });
	tally.start = start;
	tally.end = start + SECOND;
	in_slice = true;
}

static void read_slice(void)
{
	end_slice();
	start_slice(moment("start", tally.end));
	tally.end = moment("end", tally.end);
	tally.timed = number("timed", 0);
}

static const char *image_path(void)
{
	return text("image", text("app", "/bin/app"));
}

static uint32_t read_task(uint32_t usual_cpu)
{
	const char *app = text("app", image_path());
	const uint32_t image = strcmp(app, "none") != 0 ? find_image(app) : TALLY_NONE;
	const bool is_program =
		image != TALLY_NONE && tally_image(&tally, image)->kind == IMAGE_FILE;

	return tally_add_task(
		&tally, (struct tally_task){
				.executable = is_program || text("app", NULL) ? image : TALLY_NONE,
				.tgid = (uint32_t)number("pid", 100),
				.tid = (uint32_t)number("tid", TALLY_NONE),
				.cpu = (uint32_t)number("cpu", usual_cpu),
				.state = position(text("state", "running"),
						  "running runnable io lock sleeping"),
				.process_birth = (uint32_t)number("process_birth", 0),
				.thread_birth = (uint32_t)number("thread_birth", 0),
				.thread = text("thread", NULL),
				.command = text("command", NULL),
				.command_line = text("command_line", NULL),
				.waker = text("waker", NULL),
				.waker_tgid = (uint32_t)number("waker_pid", 0),
				.waker_tid = (uint32_t)number("waker_tid", 0),
			});
}

static uint32_t add_caller(char *name, uint32_t image, uint32_t caller)
{
	char *bang = strchr(name, '!'), *plus = strstr(name, "+0x");
	uint64_t offset = 0;

	if (!strcmp(name, "[truncated]"))
		return TALLY_TRUNCATED;
	if (plus) {
		*plus = '\0';
		offset = to_number(plus + 1);
	}
	if (bang) {
		*bang = '\0';
		image = find_image(name);
		name = bang + 1;
	}
	offset += text_starts_with(name, "0x") ? to_number(name) : find_symbol(image, name);
	return tally_add_frame(&tally, (struct tally_frame){ offset, image, caller });
}

static struct tally_frame read_place(void)
{
	struct tally_frame place = { number("offset", 0), find_image(image_path()), TALLY_NONE };
	AUTO(text_list_free) text_list callers = { 0 };
	const char *symbol = text("symbol", NULL);

	if (symbol)
		place.offset += find_symbol(place.image, symbol);
	text_split(&callers, text("stack", ""), ';');
	VECTOR_EACH(name, &callers)
		place.caller = add_caller(*name, place.image, place.caller);
	if (callers.count && !run.stack_depth)
		run.stack_depth = 128;
	return place;
}

static uint16_t read_event_number(void)
{
	const uint64_t event = number("event", 0);

	check(event < run.events.count || fail(&err, "the run has no such event"));
	return (uint16_t)event;
}

static void read_count(void)
{
	struct tally_count_key key = { .leaf = read_place(), .event = read_event_number() };
	const enum image_kind kind = tally_image(&tally, key.leaf.image)->kind;
	const uint64_t samples = number("samples", 1);

	key.task = read_task(TALLY_NONE);
	key.mode = (uint16_t)position(
		text("mode", kind == IMAGE_KERNEL || kind == IMAGE_MODULE ? "kernel" : "user"),
		"user kernel");
	const uint64_t period = number("period", samples * run.events.items[key.event].count);
	const int64_t time = (has_start ? run.started : tally.start) + moment("at", 0);

	if (!text("at", NULL))
		tally_add_count(&tally, key, samples, period);
	else if (text("length", NULL))
		tally_add_wait(&tally, key,
			       (struct tally_moment){ time, moment("length", 0), samples, period, 0,
						      false });
	else
		for (uint64_t i = 0; i < samples; i++)
			tally_add_sample(&tally, key, period / samples + (i < period % samples),
					 time + (int64_t)i * moment("every", 0));
}

#define FIELD(name) .name = number(#name, 0)

static void read_loss(void)
{
	tally_add_loss(&tally, &(struct tally_loss){ .key.event = read_event_number(),
						     FIELD(lost),
						     FIELD(throttles),
						     FIELD(enabled_ns),
						     FIELD(running_ns) });
}

static void read_lock(void)
{
	struct tally_lock_key key = { .site = read_place(), .name = text("name", ""), FIELD(id) };
	const struct lock_figures figures = {
		FIELD(contentions_sampled),
		FIELD(contentions),
		FIELD(wait_ns),
		FIELD(max_wait_ns),
		FIELD(acquisitions_sampled),
		FIELD(acquisitions),
		FIELD(holds),
		FIELD(hold_ns),
		FIELD(max_hold_ns),
	};

	key.task = read_task(TALLY_NONE);
	key.type = (uint32_t)number("type", LOCK_MUTEX);
	tally_add_lock(&tally, key, &figures);
}

static void read_path(void)
{
	const struct tally_path_key key = { required("name"), read_task(0),
					    (uint32_t)number("source", 0) };
	struct path_figures figures = {
		FIELD(count),  FIELD(discarded), FIELD(total_ns),
		FIELD(min_ns), FIELD(max_ns),    FIELD(byte_count),
		FIELD(bytes),  FIELD(min_bytes), FIELD(max_bytes),
	};
	AUTO(text_list_free) text_list buckets = { 0 };

	text_split(&buckets, text("histogram", ""), ',');
	VECTOR_EACH(bucket, &buckets) {
		char *count = *bucket;
		const uint64_t index = to_number(strsep(&count, ":"));

		figures.histogram[index % PATH_BUCKETS] = count ? to_number(count) : 1;
	}
	tally_add_path(&tally, key, &figures);
}

static char unescape(char **from)
{
	const char letter = *(*from)++;

	if (letter == 'x' && (*from)[0] && (*from)[1]) {
		const char digits[] = { (*from)[0], (*from)[1], '\0' };

		*from += 2;
		return (char)strtol(digits, NULL, 16);
	}
	if (letter == 'n')
		return '\n';
	return (char)(letter == 't' ? '\t' : letter);
}

/* Unquotes the next word in place; NULL at the end of the line. */
static char *next_word(char **line)
{
	char *from = *line + strspn(*line, " \t\n"), *word = from, *to = from;
	bool quoted = false;

	if (!*from)
		return NULL;
	while (*from) {
		const char letter = *from++;

		if (letter == '"')
			quoted = !quoted;
		else if (letter == '\\' && *from)
			*to++ = unescape(&from);
		else if (quoted || !strchr(" \t\n", letter))
			*to++ = letter;
		else
			break;
	}
	*line = from;
	*to = '\0';
	return word;
}

static void read_line(char *line)
{
	static const char words[] =
		"run event warning property image segment symbol slice count loss lock path";
	static void (*const readers[])(void) = {
		read_run,    read_event, read_warning, read_property, read_image, read_segment,
		read_symbol, read_slice, read_count,   read_loss,     read_lock,  read_path,
	};
	const char *word = next_word(&line);

	if (!word || *word == '#')
		return;
	const uint32_t kind = position(word, words);

	pairs.count = 0;
	for (char *value; (value = next_word(&line));) {
		const char *key = strsep(&value, "=");

		VECTOR_PUSH(&pairs, (struct pair){ key, value ? value : "", false });
	}
	if (!run.host && readers[kind] != read_run)
		start_run();
	if (!in_slice && kind > position("slice", words))
		start_slice(tally.end);
	readers[kind]();
	VECTOR_EACH(pair, &pairs)
		check(pair->used || fail(&err, "%s takes no %s", word, pair->key));
}

int main(int argc, char **argv)
{
	struct session_options options = session_default_options();
	AUTO_FREE char *line = NULL;
	size_t capacity = 0;

	if (argc != 2 && argc != 3)
		return message_error("usage: make-session FILE.db [MAX-SIZE] <DESCRIPTION");
	AUTO_FREE char *directory = xstrdup(argv[1]);
	char *samples = strstr(directory, "/samples/");

	if (samples) {
		*samples = '\0';
		check(session_directory_create(directory, &options, &err));
	}
	options.keep_steps = argc == 2;
	check(argc == 2 || parse_size(argv[2], &options.max_size, &err));
	writer = session_writer_open(argv[1], &options, &err);
	check(writer);
	tally_init(&tally);
	tally.end = FIRST_START;
	while (getline(&line, &capacity, stdin) >= 0) {
		line_number++;
		read_line(line);
	}
	end_run();
	check(session_add_names(writer, &tally, &err) && session_writer_close(writer, &err));
	return 0;
}
