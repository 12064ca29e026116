#include "daemon/runtimes/java/jvm.h"

#include <fcntl.h>
#include <inttypes.h>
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
/* Code that has been sampled this recently is checked along with other code. */
#define IN_USE (2 * LONGEST_TRUST)

enum {
	MISSES_PER_QUESTION = 16,
	STAMPS_PER_CHECK = 48,
	MOST_STAMPS = JVM_MOST_READS / 4,
};

/* The image of the methods whose class names no source file. */
#define NO_SOURCE_FILE "[java]"

static void settle_bytes(struct jvm *jvm)
{
	jvm->budget->bytes -= jvm->bytes;
	jvm->bytes = 0;
	for (size_t i = 0; i < COUNT_OF(jvm->known); i++)
		jvm->bytes += jvm->known[i].bytes;
	jvm->budget->bytes += jvm->bytes;
}

static void forget_all(struct jvm *jvm)
{
	for (size_t i = 0; i < COUNT_OF(jvm->known); i++)
		known_list_free(&jvm->known[i]);
	settle_bytes(jvm);
}

static bool is_over(const struct jvm *jvm, size_t times)
{
	return jvm->bytes > times * JIT_BYTES_EACH || jvm->budget->bytes > times * JIT_BYTES_ALL;
}

void jvm_tidy(struct jvm *jvm)
{
	for (size_t i = 0; i < COUNT_OF(jvm->known); i++)
		known_list_tidy(&jvm->known[i]);
	settle_bytes(jvm);
	/* Once an agent is at work, what was taken for permanent no longer is. */
	if (is_over(jvm, 1) || jvm->request.has_agent != jvm->status.has_agent)
		forget_all(jvm);
	jvm->request.has_agent = jvm->status.has_agent;
}

void jvm_close(struct jvm *jvm)
{
	forget_all(jvm);
	shared_file_release(TAKE(jvm->memory));
}

static void pay_for_question(struct jvm *jvm, int64_t began, int64_t reads)
{
	jit_budget_spend(jvm->budget, began, began + QUESTION_COST + reads * READ_COST);
	jvm->waits_repaid_at = MAX(jvm->waits_repaid_at, began) + 2 * (clock_monotonic() - began);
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
	pay_for_question(jvm, began, MIN(reply->reads, 2 * JVM_MOST_READS));
	jvm->asked = began;
	if (!reply->status.code_end)
		return true;
	jvm_history_note(&jvm->history, &jvm->status, &reply->status, clock_monotonic());
	jvm->status = reply->status;
	jvm->request.unloadings = jvm->status.is_unloading ? UINT64_MAX : jvm->status.unloadings;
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
	if (ask(jvm, &reply, &none) || !jvm->memory)
		return;
	const int64_t now = clock_monotonic();

	jvm->history.machine_code = jvm->history.bytecode = (struct jvm_changes){ now, now };
}

static struct jvm_changes *changes_of(struct jvm *jvm, enum jvm_subject subject)
{
	return subject == JVM_MACHINE_CODE ? &jvm->history.machine_code : &jvm->history.bytecode;
}

static void forget(struct jvm *jvm, enum jvm_subject subject, struct known_code *known)
{
	jvm_history_note_loss(&jvm->history, changes_of(jvm, subject), known->asked,
			      clock_monotonic());
	known_list_drop(&jvm->known[subject], known);
}

/* The bytecode of an unloaded class stays as it was, so only its sample shows it to be alive. */
static void note_seen(const struct jvm *jvm, enum jvm_subject subject, struct known_code *known)
{
	known->asked = jvm->asked;
	known->alive = subject == JVM_MACHINE_CODE ? jvm->asked : jvm->sampled;
}

/* Takes the code over. */
static struct known_code *keep(struct jvm *jvm, enum jvm_subject subject, struct known_code new)
{
	struct known_list *list = &jvm->known[subject];
	struct jvm_changes *changes = changes_of(jvm, subject);

	for (struct known_code *old; (old = known_list_search(list, new.start, new.end));)
		forget(jvm, subject, old);
	note_seen(jvm, subject, &new);
	new.used = jvm->sampled;
	new.trusted_from = new.code.header.is_original ? 0 : changes->freed;
	struct known_code *known = known_list_add(list, &new);

	settle_bytes(jvm);
	return known;
}

static bool is_current(const struct jvm *jvm, const struct known_code *known,
		       const struct jvm_changes *changes)
{
	/* Whatever has changed since it was last seen, that was after the sample. */
	if (known->asked >= jvm->sampled)
		return true;
	if (!jvm->memory)
		return known->code.header.is_permanent || known->code.header.is_original ||
		       !changes->freed ||
		       (known->asked >= changes->freed && jvm->looked - changes->freed > RECENT);
	return jvm->looked - known->asked < LONGEST_TRUST &&
	       (known->alive >= changes->changed || known->code.header.is_permanent);
}

/*
 * Checks in one question that the code in use is still there. That is much cheaper for each piece,
 * but most may not be sampled again, so it waits until single checks have cost a good part as much.
 */
static void check_stamps(struct jvm *jvm, enum jvm_subject subject)
{
	AUTO_VECTOR VECTOR(struct known_code *) wanted = { 0 };
	AUTO_VECTOR VECTOR(struct jvm_stamp) stamps = { 0 };
	const int64_t began = clock_monotonic();

	if (++jvm->checks[subject] * STAMPS_PER_CHECK < jvm->known[subject].entries.count ||
	    !jvm->memory || !jit_budget_has_time(jvm->budget, began))
		return;
	jvm->checks[subject] = 0;
	VECTOR_EACH(entry, &jvm->known[subject].entries) {
		if (!entry->known->stamp.address || jvm->sampled - entry->known->used > IN_USE ||
		    is_current(jvm, entry->known, changes_of(jvm, subject)) ||
		    stamps.count == MOST_STAMPS)
			continue;
		VECTOR_PUSH(&wanted, entry->known);
		VECTOR_PUSH(&stamps, entry->known->stamp);
	}
	jvm->request.subject = subject;
	if (stamps.count < 2 || !jvm_ask_stamps(jvm->host->finder->sandbox, jvm->memory->fd,
						&jvm->request, stamps.items, stamps.count))
		return;
	pay_for_question(jvm, began, (int64_t)stamps.count);
	for (size_t i = 0; i < stamps.count; i++)
		if (stamps.items[i].value == wanted.items[i]->stamp.value)
			wanted.items[i]->asked = wanted.items[i]->alive = began;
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

/* `known` is what was at the address before, or NULL. */
static struct known_code *read_code(struct jvm *jvm, enum jvm_subject subject, uint64_t address,
				    struct known_code *known)
{
	AUTO(java_code_free) struct java_code code = { 0 };
	struct jvm_reply reply;

	jvm->request.subject = subject;
	jvm->request.address = address;
	jvm->request.known = known ? known->code.header.identity : 0;
	if (is_over(jvm, 2) || !ask(jvm, &reply, &code))
		return known && !jvm->memory && is_current(jvm, known, changes_of(jvm, subject))
			       ? known
			       : NULL;
	if (known && reply.finding == JVM_UNCHANGED) {
		note_seen(jvm, subject, known);
		return known;
	}
	if (known)
		forget(jvm, subject, known);
	const struct known_code found = {
		.start = subject == JVM_METHOD ? address : code.header.start,
		.end = subject == JVM_METHOD ? address + 1 : code.header.end,
		.code = code,
		.stamp = reply.stamp,
	};

	if (reply.finding != JVM_DESCRIBED || address < found.start || address >= found.end)
		return NULL;
	code = (struct java_code){ 0 };
	return keep(jvm, subject, found);
}

struct known_code *jvm_find(struct jvm *jvm, enum jvm_subject subject, uint64_t address)
{
	if (address <= UINT16_MAX || address > INT64_MAX ||
	    (subject == JVM_METHOD && address % sizeof(uint64_t)))
		return NULL;
	struct known_code *known = known_list_find(&jvm->known[subject], address);

	if (!known && !is_worth_asking(jvm, subject, address)) {
		jvm->has_withheld_name = true;
		return NULL;
	}
	if (!known)
		return read_code(jvm, subject, address, NULL);
	known->used = jvm->sampled;
	if (is_current(jvm, known, changes_of(jvm, subject)))
		return known;
	if (known->stamp.address)
		check_stamps(jvm, subject);
	return known->asked >= jvm->sampled ? known : read_code(jvm, subject, address, known);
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
