#include "daemon/runtimes/java/jvm.h"

#include <fcntl.h>
#include <inttypes.h>
#include <search.h>
#include <unistd.h>

#include "daemon/process/procfs.h"
#include "lib/base/file.h"
#include "lib/image/source_code.h"

/* Code is checked again this often, in case a change has left no trace in the status. */
#define LONGEST_TRUST (5 * SECOND)
/* A JVM that freed code this shortly before it ended may have done so again, unseen. */
#define RECENT SECOND
/*
 * What a question, and each read of memory in it, is charged to the budget, in nanoseconds. The
 * costs are fixed, because on a busy machine the clock would mostly measure waiting for a CPU.
 */
#define QUESTION_COST 40000
#define READ_COST 2000

/* Beyond half of the time, the collector may wait this long for answers. */
#define LONGEST_WAIT (100 * MILLISECOND)
#define MISSES_PER_QUESTION 16

/* The image of the methods whose class names no source file. */
#define NO_SOURCE_FILE "[java]"

static int compare_ranges(const void *left, const void *right)
{
	const struct known_code *a = left, *b = right;

	return a->end <= b->start ? -1 : a->start >= b->end;
}

static struct known_code *find_known(void *const *tree, uint64_t start, uint64_t end)
{
	const struct known_code range = { .start = start, .end = end };
	struct known_code *const *found = tfind(&range, tree, compare_ranges);

	return found ? *found : NULL;
}

static void free_known(void *item)
{
	struct known_code *known = item;

	for (size_t i = 0; i < known->code.methods.count; i++)
		binary_end_use(known->functions[i].binary);
	free(known->functions);
	java_code_free(&known->code);
	free(known);
}

static void free_dropped(struct jvm *jvm)
{
	VECTOR_EACH(known, &jvm->dropped) {
		jvm->bytes -= (*known)->bytes;
		jvm->budget->bytes -= (*known)->bytes;
		free_known(*known);
	}
	VECTOR_FREE(&jvm->dropped);
}

static void forget_all(struct jvm *jvm)
{
	free_dropped(jvm);
	for (size_t i = 0; i < COUNT_OF(jvm->trees); i++)
		tdestroy(TAKE(jvm->trees[i]), free_known);
	memset(jvm->recent, 0, sizeof jvm->recent);
	jvm->budget->bytes -= jvm->bytes;
	jvm->bytes = 0;
}

static bool is_over(const struct jvm *jvm, size_t times)
{
	return jvm->bytes > times * JIT_BYTES_EACH || jvm->budget->bytes > times * JIT_BYTES_ALL;
}

void jvm_tidy(struct jvm *jvm)
{
	free_dropped(jvm);
	if (is_over(jvm, 1))
		forget_all(jvm);
}

void jvm_close(struct jvm *jvm)
{
	forget_all(jvm);
	shared_file_release(TAKE(jvm->memory));
}

/*
 * Works out from a new status whether code may have been freed since the last one.
 *
 * A free list also changes when memory is only taken from it, so that alone does not show freeing.
 * Bytecode is freed only when a garbage collection unloads its class, and its memory is then mostly
 * reused by a new class loader.
 */
static void note_status(struct jvm *jvm, const struct jvm_status *status, int64_t now)
{
	const struct jvm_status before = jvm->status;
	const bool has_new_loader = status->newest_loader != before.newest_loader;

	jvm->status = *status;
	/*
	 * Nothing is known of the time before the first status. Code is assumed to have been freed
	 * by then only if there are free segments, or there has been a collection.
	 */
	if (!before.code_end) {
		jvm->machine_code.freed = status->free_segments || status->collections ? now : 0;
		jvm->bytecode.freed = jvm->collected = status->collections ? now : 0;
		return;
	}
	/*
	 * Between two collections, a class loader can come and go unseen, and its memory be reused.
	 */
	if (status->collections != before.collections) {
		const int64_t earlier =
			status->collections - before.collections > 1 ? now : jvm->collected;

		jvm->bytecode = (struct jvm_history){ now, MAX(jvm->bytecode.freed, earlier) };
		jvm->collected = now;
	}
	if (has_new_loader && status->collections)
		jvm->bytecode =
			(struct jvm_history){ now, MAX(jvm->bytecode.freed, jvm->collected) };
	/*
	 * Unchanged free lists normally mean unchanged code. But a new loader's class can exactly
	 * fill the space of an unloaded one.
	 */
	const bool may_have_unloaded =
		status->free_segments || jvm->collected > jvm->machine_code.freed;

	if (status->free_lists == before.free_lists && !(has_new_loader && may_have_unloaded))
		return;
	jvm->machine_code.changed = now;
	if (jvm->collected > jvm->machine_code.freed || status->merges != before.merges ||
	    status->free_segments > before.free_segments ||
	    status->compiled_methods < before.compiled_methods)
		jvm->machine_code.freed = now;
}

/* False if nothing could be asked. */
static bool ask(struct jvm *jvm, struct jvm_reply *reply, struct java_code *code)
{
	const int64_t began = clock_monotonic();

	if (!jvm->memory)
		return false;
	if (!jit_budget_has_time(jvm->budget, began)) {
		warnings_add(jvm->host->warnings,
			     "some Java methods have no names: they came too fast to be read");
		return false;
	}
	if (!jvm_ask_code(jvm->host->finder->sandbox, jvm->memory->fd, &jvm->request, reply,
			  code)) {
		shared_file_release(TAKE(jvm->memory));
		return false;
	}
	const int64_t reads = MIN(reply->reads, 2 * JVM_MOST_READS), ended = clock_monotonic();

	jit_budget_spend(jvm->budget, began, began + QUESTION_COST + reads * READ_COST);
	jvm->waits_repaid_at = MAX(jvm->waits_repaid_at, began) + 2 * (ended - began);
	jvm->asked = began;
	if (reply->finding == JVM_UNCHANGED)
		return true;
	note_status(jvm, &reply->status, ended);
	jvm->looked = began;
	return true;
}

void jvm_look(struct jvm *jvm, int64_t time)
{
	jvm->sampled = time;
	if (time <= jvm->looked || !jvm->memory)
		return;
	AUTO(java_code_free) struct java_code none = { 0 };
	struct jvm_reply reply;

	jvm->request.subject = JVM_NOTHING;
	/* If the JVM could not be asked, assume that all of its code may have changed. */
	if (!ask(jvm, &reply, &none) && jvm->memory)
		jvm->machine_code = jvm->bytecode = (struct jvm_history){ time, time };
}

static void drop(struct jvm *jvm, void **tree, struct known_code *known)
{
	tdelete(known, tree, compare_ranges);
	memset(jvm->recent[tree - jvm->trees], 0, sizeof jvm->recent[0]);
	VECTOR_PUSH(&jvm->dropped, known);
}

static size_t footprint(const struct java_code *code)
{
	return 2 * sizeof(struct known_code) + code->text.capacity +
	       code->methods.capacity * (sizeof *code->methods.items + sizeof(struct place)) +
	       code->scopes.capacity * sizeof *code->scopes.items +
	       code->points.capacity * sizeof *code->points.items +
	       code->spans.capacity * sizeof *code->spans.items;
}

/* Takes the code over. */
static struct known_code *keep(struct jvm *jvm, void **tree, struct known_code new,
			       struct jvm_history *history)
{
	struct known_code *known = xmemdup(&new, sizeof new);

	known->asked = jvm->asked;
	for (struct known_code *old; (old = find_known(tree, new.start, new.end));) {
		drop(jvm, tree, old);
		history->freed = clock_monotonic();
	}
	known->trusted_from = new.code.header.is_permanent ? 0 : history->freed;
	known->functions = xcalloc(new.code.methods.count + 1, sizeof *known->functions);
	known->bytes = footprint(&new.code);
	jvm->bytes += known->bytes;
	jvm->budget->bytes += known->bytes;
	tsearch(known, tree, compare_ranges);
	return known;
}

static bool is_current(const struct jvm *jvm, const struct known_code *known,
		       const struct jvm_history *history)
{
	/* Whatever has changed since it was last seen, that was after the sample. */
	if (known->asked >= jvm->sampled)
		return true;
	if (!jvm->memory)
		return known->code.header.is_permanent || !history->freed ||
		       (known->asked >= history->freed && jvm->looked - history->freed > RECENT);
	if (known->code.header.is_permanent && known->code.methods.count)
		return true;
	return known->asked >= history->changed && jvm->looked - known->asked < LONGEST_TRUST;
}

/*
 * While answers are slow to come, rarely sampled bytecode goes without a name. Otherwise the
 * collector would fall behind, and the JVM might be gone before its hot code is read.
 */
static bool is_worth_asking(struct jvm *jvm, enum jvm_subject subject, uint64_t address)
{
	uint8_t *misses = &jvm->misses[address / sizeof(uint64_t) % COUNT_OF(jvm->misses)];

	return subject == JVM_MACHINE_CODE ||
	       jvm->waits_repaid_at - clock_monotonic() < LONGEST_WAIT ||
	       ++*misses % MISSES_PER_QUESTION == 0;
}

struct known_code *jvm_find(struct jvm *jvm, enum jvm_subject subject, uint64_t address)
{
	struct jvm_history *history =
		subject == JVM_MACHINE_CODE ? &jvm->machine_code : &jvm->bytecode;
	void **tree = &jvm->trees[subject];

	if (address <= UINT16_MAX || address > INT64_MAX ||
	    (subject == JVM_METHOD && address % sizeof(uint64_t)))
		return NULL;
	struct known_code **recent = &jvm->recent[subject][address % COUNT_OF(jvm->recent[0])];

	if (!*recent || address < (*recent)->start || address >= (*recent)->end)
		*recent = find_known(tree, address, address + 1);
	struct known_code *known = *recent;

	if (known && is_current(jvm, known, history))
		return known;
	if (!known && !is_worth_asking(jvm, subject, address))
		return NULL;
	AUTO(java_code_free) struct java_code code = { 0 };
	struct jvm_reply reply;

	jvm->request.subject = subject;
	jvm->request.address = address;
	jvm->request.known = known ? known->code.header.identity : 0;
	if (is_over(jvm, 2) || !ask(jvm, &reply, &code))
		return known && !jvm->memory && is_current(jvm, known, history) ? known : NULL;
	if (known && reply.finding == JVM_UNCHANGED) {
		known->asked = jvm->asked;
		return known;
	}
	if (known) {
		drop(jvm, tree, known);
		history->changed = history->freed = clock_monotonic();
	}
	const struct known_code found = {
		.start = subject == JVM_METHOD ? address : code.header.start,
		.end = subject == JVM_METHOD ? address + 1 : code.header.end,
		.code = code,
	};

	if (reply.finding != JVM_DESCRIBED || address < found.start || address >= found.end)
		return NULL;
	code = (struct java_code){ 0 };
	return keep(jvm, tree, found, history);
}

struct place jvm_source_place(struct jvm *jvm, struct known_code *known, uint32_t scope)
{
	const struct java_scope *line = &known->code.scopes.items[scope];
	struct place *function = &known->functions[line->method];

	if (!function->binary) {
		const struct java_method *method = &known->code.methods.items[line->method];
		const char *text = known->code.text.items, *file = text + method->file;

		function->binary = binaries_use(jvm->host->finder->binaries, IMAGE_SOURCE,
						*file ? file : NO_SOURCE_FILE, "java");
		function->symbol = source_function(text + method->name, method->first_line);
	}
	return (struct place){ function->binary, source_offset(&function->symbol, line->line),
			       function->symbol };
}

static bool has_memory(uint32_t pid)
{
	AUTO_FREE char *path = xasprintf("/proc/%" PRIu32 "/statm", procfs_live_thread(pid));
	AUTO_FREE char *sizes = file_read_line(path);

	return sizes && *sizes != '0';
}

/* Returns why it failed, or NULL. */
static const char *read_layout(struct jvm *jvm, const struct process *process,
			       const struct mapping *mapping)
{
	struct finder *finder = jvm->host->finder;
	const struct binary *library = finder_binary(finder, process, mapping->source);
	AUTO_FREE char *path = xasprintf("/proc/%" PRIu32 "/mem", procfs_live_thread(process->pid));
	uint64_t exports[VM_EXPORT_COUNT];

	if (!library->file)
		return "its file cannot be read";
	if (!jvm_ask_exports(finder->sandbox, library, mapping, exports))
		return "it is not a 64-bit HotSpot";
	const int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return "its memory may not be read: start it with pcrecord, profile as root, or "
		       "set "
		       "kernel.yama.ptrace_scope to 0";
	jvm->memory = shared_file_new(fd);
	if (!jvm->memory)
		return "too many files are open";
	if (!jvm_ask_layout(finder->sandbox, fd, exports, &jvm->request.layout))
		return "pcprof knows HotSpot 17 to 25, and this release's structures are different";
	return NULL;
}

bool jvm_open(struct jvm *jvm, const struct process *process, struct map_source *library)
{
	VECTOR_EACH(mapping, &process->maps) {
		if (mapping->source != library)
			continue;
		const char *problem = read_layout(jvm, process, mapping);

		if (problem && has_memory(process->pid))
			warnings_add(jvm->host->warnings,
				     "Java methods need a perf map under %s: %s", library->path,
				     problem);
		return !problem;
	}
	return false;
}
