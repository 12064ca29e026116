#include "daemon/writer/namer.h"

#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/base/sort.h"
#include "lib/base/thread.h"

/*
 * How long the sandbox may take over an answer: enough to read a browser's symbols from a cold
 * disk.
 */
#define SANDBOX_TIMEOUT (20 * SECOND)

enum {
	MOST_QUEUED_OFFSETS = 1 << 20,
	JOB_COST = 64,
	MOST_ANSWERED = 1 << 16
};

struct namer {
	struct committer *committer;
	struct warnings *warnings;
	struct sandbox *sandbox;
	struct tally names; /* found and not yet stored */
	pthread_t thread;

	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t changed;
	naming_jobs queue;
	size_t queued_offsets;
	uint64_t rounds_begun, rounds_ended, rounds_wanted;
	bool wants_sandbox, ending;
	struct error error;
};

void naming_job_free(struct naming_job *job)
{
	binary_release(job->binary);
	shared_file_release(job->file);
	VECTOR_FREE(&job->offsets);
}

/* Leaves, ascending and once each, the offsets that have not been asked about. */
static void keep_unasked(offset_list *offsets, const symbol_list *answered)
{
	size_t kept = 0;

	VECTOR_SORT_BY_KEY(offsets);
	const struct image_symbol *range = answered->items;
	size_t ranges_left = answered->count;

	VECTOR_EACH(offset, offsets) {
		for (; ranges_left > 1 && range[1].offset <= *offset; ranges_left--)
			range++;
		const bool known = ranges_left && *offset - range->offset < range->size;

		if (!known && (!kept || offsets->items[kept - 1] != *offset))
			offsets->items[kept++] = *offset;
	}
	offsets->count = kept;
}

/* Joins ranges that touch. */
static void extend(symbol_list *ranges, struct image_symbol range)
{
	struct image_symbol *last = ranges->count ? &ranges->items[ranges->count - 1] : NULL;

	if (last && range.offset <= last->offset + last->size && range.offset >= last->offset)
		last->size = MAX(last->size, range.offset + range.size - last->offset);
	else if (!last || range.offset > last->offset)
		VECTOR_PUSH(ranges, (struct image_symbol){ range.offset, range.size, NULL });
}

static void note_answered(struct binary *binary, const struct tally_image *named,
			  const offset_list *offsets)
{
	AUTO_VECTOR symbol_list before = binary->answered;
	size_t next = 0;

	binary->answered = (symbol_list){ 0 };
	if (named->names == NAMES_UNREAD) {
		extend(&binary->answered, (struct image_symbol){ .size = UINT64_MAX });
		return;
	}
	VECTOR_EACH(offset, offsets) {
		const struct image_symbol *symbol = tally_find_symbol(named, *offset);
		const struct image_symbol range =
			symbol ? *symbol : (struct image_symbol){ *offset, 1, NULL };

		while (next < before.count && before.items[next].offset <= range.offset)
			extend(&binary->answered, before.items[next++]);
		extend(&binary->answered, range);
	}
	while (next < before.count)
		extend(&binary->answered, before.items[next++]);
}

static void do_job(struct namer *namer, struct naming_job *job, uint64_t generation)
{
	struct binary *binary = job->binary;
	const struct asked_file file = binary_asked_file(binary, job->file);
	const bool preloading = !job->offsets.count;

	if (binary->answered_generation != generation || binary->answered.count > MOST_ANSWERED)
		binary->answered.count = 0;
	binary->answered_generation = generation;
	keep_unasked(&job->offsets, &binary->answered);
	if (!job->offsets.count && !preloading)
		return;
	const uint32_t image =
		tally_add_image(&namer->names, binary->kind, binary->path, binary->identity);
	size_t asked = 0;

	do {
		const size_t count = MIN(job->offsets.count - asked, MOST_OFFSETS_ASKED);

		if (!ask_symbols(namer->sandbox, &file, count ? job->offsets.items + asked : NULL,
				 count, &namer->names, image))
			return;
		asked += count;
	} while (asked < job->offsets.count);
	if (binary->file_path)
		tally_image(&namer->names, image)->file =
			pool_intern(&namer->names.strings, binary->file_path);
	note_answered(binary, tally_image(&namer->names, image), &job->offsets);
}

static void do_round(struct namer *namer, naming_jobs *jobs, bool awaited, struct error *err)
{
	const uint64_t generation = committer_names_generation(namer->committer);
	bool urgent = awaited;

	VECTOR_EACH(job, jobs) {
		urgent |= job->offsets.count != 0;
		do_job(namer, job, generation);
		naming_job_free(job);
	}
	VECTOR_FREE(jobs);
	if (urgent && namer->names.images.count &&
	    committer_add_names(namer->committer, &namer->names, err)) {
		tally_free(&namer->names);
		tally_init(&namer->names);
	}
}

static void *name_offsets(void *argument)
{
	struct namer *namer = argument;
	HOLD(&namer->lock);

	while (!namer->ending) {
		const bool awaited = namer->rounds_begun < namer->rounds_wanted;
		const bool wants_sandbox = namer->wants_sandbox;
		naming_jobs jobs = namer->queue;
		struct error err = { 0 };

		if (!jobs.count && !awaited) {
			pthread_cond_wait(&namer->changed, &namer->lock);
			continue;
		}
		namer->queue = (naming_jobs){ 0 };
		namer->queued_offsets = 0;
		namer->wants_sandbox = false;
		namer->rounds_begun++;
		pthread_mutex_unlock(&namer->lock);
		if (wants_sandbox)
			sandbox_prepare(namer->sandbox);
		do_round(namer, &jobs, awaited, &err);
		pthread_mutex_lock(&namer->lock);
		namer->error = err;
		namer->rounds_ended++;
		pthread_cond_broadcast(&namer->changed);
	}
	return NULL;
}

static void free_parts(struct namer *namer)
{
	VECTOR_EACH(job, &namer->queue)
		naming_job_free(job);
	VECTOR_FREE(&namer->queue);
	tally_free(&namer->names);
	sandbox_free(namer->sandbox);
	free(namer);
}

struct namer *namer_start(struct committer *committer, struct warnings *warnings, struct error *err)
{
	struct namer *namer = xcalloc(1, sizeof *namer);

	*namer = (struct namer){ .committer = committer,
				 .warnings = warnings,
				 .sandbox = sandbox_new(SANDBOX_TIMEOUT, warnings),
				 .lock = PTHREAD_MUTEX_INITIALIZER,
				 .changed = PTHREAD_COND_INITIALIZER };
	tally_init(&namer->names);
	if (thread_start(&namer->thread, name_offsets, namer, err))
		return namer;
	free_parts(namer);
	return NULL;
}

void namer_free(struct namer *namer)
{
	if (!namer)
		return;
	pthread_mutex_lock(&namer->lock);
	namer->ending = true;
	pthread_cond_broadcast(&namer->changed);
	pthread_mutex_unlock(&namer->lock);
	pthread_join(namer->thread, NULL);
	free_parts(namer);
}

void namer_prepare(struct namer *namer)
{
	HOLD(&namer->lock);

	namer->wants_sandbox = true;
	namer->rounds_wanted = namer->rounds_begun + 1;
	pthread_cond_broadcast(&namer->changed);
}

void namer_submit(struct namer *namer, struct naming_job *jobs, size_t count, bool may_block)
{
	HOLD(&namer->lock);

	while (may_block && namer->queued_offsets > MOST_QUEUED_OFFSETS)
		pthread_cond_wait(&namer->changed, &namer->lock);
	const bool behind = namer->queued_offsets > MOST_QUEUED_OFFSETS;

	for (size_t i = 0; i < count; i++) {
		if (behind) {
			naming_job_free(&jobs[i]);
			continue;
		}
		namer->queued_offsets += jobs[i].offsets.count + JOB_COST;
		VECTOR_PUSH(&namer->queue, jobs[i]);
	}
	if (behind)
		warnings_add(namer->warnings,
			     "some samples have no names: reading symbols fell behind");
	if (count)
		pthread_cond_broadcast(&namer->changed);
}

bool namer_wait(struct namer *namer, struct error *err)
{
	HOLD(&namer->lock);

	namer->rounds_wanted = namer->rounds_begun + 1;
	pthread_cond_broadcast(&namer->changed);
	while (namer->rounds_ended < namer->rounds_wanted)
		pthread_cond_wait(&namer->changed, &namer->lock);
	return !*namer->error.message || fail(err, "%s", namer->error.message);
}
