/* Pushes entries: turns the tally of one batch into rows of the fleet's tables. */
#include <sys/random.h>

#include "lib/base/clock.h"
#include "lib/base/sort.h"
#include "lib/fleet/records.h"
#include "lib/fleet/wire.h"
#include "lib/store/packing/slice.h"

struct placed_moment {
	uint64_t count;
	const struct tally_moment *moment;
};

struct sender {
	const struct tally *tally;
	struct outbox *outbox;
	struct buffer prefix; /* the columns that name the batch */
	uint64_t *image_ids;
	number_list stack;
	int64_t run_start;
	VECTOR(struct placed_moment) moments; /* by count */
	size_t next_moment;
};

static void sender_free(struct sender *sender)
{
	buffer_free(&sender->prefix);
	free(sender->image_ids);
	VECTOR_FREE(&sender->stack);
	VECTOR_FREE(&sender->moments);
}

uint64_t image_id(const struct tally_image *image, const char *host)
{
	AUTO(buffer_free) struct buffer key = { 0 };

	wire_put_text(&key, image->key.path);
	wire_put_text(&key, image->key.identity);
	wire_put_text(&key, *image->key.identity ? "" : host);
	return wire_digest(&key) ?: 1;
}

uint64_t entries_checksum(const struct tally *tally)
{
	uint64_t sum = 0;

	TABLE_EACH(const struct tally_count, count, &tally->counts)
		sum += count->samples;
	TABLE_EACH(const struct tally_loss, loss, &tally->losses)
		sum += loss->lost + loss->throttles;
	TABLE_EACH(const struct tally_lock, lock, &tally->locks)
		sum += lock->figures.contentions + lock->figures.acquisitions;
	TABLE_EACH(const struct tally_path, path, &tally->paths)
		sum += path->figures.count + path->figures.discarded;
	return sum;
}

static struct buffer *begin_row(struct sender *sender, enum fleet_table table)
{
	struct buffer *out = &sender->outbox->rows[table];

	buffer_add(out, sender->prefix.bytes, sender->prefix.size);
	return out;
}

static void put_task(struct sender *sender, struct buffer *out, uint32_t number)
{
	const struct tally_task *task = tally_task(sender->tally, number);

	wire_put(out, task->executable == TALLY_NONE ? 0 : sender->image_ids[task->executable], 8);
	wire_put(out, task->tgid, 4);
	wire_put(out, task->tid, 4);
	wire_put(out, task->cpu, 4);
}

static void put_details(struct sender *sender, struct buffer *out, uint32_t number)
{
	const struct tally_task *task = tally_task(sender->tally, number);
	const char *const texts[] = { task->thread, task->command, task->command_line,
				      task->waker };

	wire_put(out, tally_task_digest(task, ""), 8);
	wire_put(out, task->state, 1);
	wire_put(out, task->process_birth, 4);
	wire_put(out, task->thread_birth, 4);
	wire_put(out, task->waker_tgid, 4);
	wire_put(out, task->waker_tid, 4);
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		wire_put_text(out, texts[i] ?: "");
}

/* Counts must come in their order in the tally. */
static void put_moments(struct sender *sender, struct buffer *out, const struct tally_count *count)
{
	const size_t first = sender->next_moment;

	while (sender->next_moment < sender->moments.count &&
	       table_at(&sender->tally->counts,
			(uint32_t)sender->moments.items[sender->next_moment].count) == count)
		sender->next_moment++;
	for (size_t array = 0; array < 4; array++) {
		buffer_add_varint(out, sender->next_moment - first);
		for (size_t i = first; i < sender->next_moment; i++) {
			const struct tally_moment *moment = sender->moments.items[i].moment;
			const uint64_t fields[] = { (uint64_t)((moment->time - sender->run_start) /
							       MILLISECOND),
						    (uint64_t)(moment->length / MILLISECOND),
						    moment->samples, moment->period };

			wire_put(out, fields[array], 8);
		}
	}
}

/* Outermost first, so that the server sorts stacks with one root together and packs them well. */
static void put_place(struct sender *sender, struct buffer *out, const struct tally_frame *place)
{
	number_list *stack = &sender->stack;
	uint32_t caller = place->caller;

	for (stack->count = 0; tally_is_frame(caller);
	     caller = tally_frame(sender->tally, caller)->caller)
		VECTOR_PUSH(stack, caller);
	wire_put(out, caller == TALLY_TRUNCATED, 1);
	buffer_add_varint(out, stack->count);
	for (size_t i = stack->count; i--;)
		wire_put(out, tally_frame(sender->tally, stack->items[i])->offset, 8);
	buffer_add_varint(out, stack->count);
	for (size_t i = stack->count; i--;)
		wire_put(out, sender->image_ids[tally_frame(sender->tally, stack->items[i])->image],
			 8);
	wire_put(out, sender->image_ids[place->image], 8);
	wire_put(out, place->offset, 8);
}

static void put_count(struct sender *sender, const struct tally_count *count)
{
	struct buffer *out = begin_row(sender, FLEET_COUNTS);

	put_task(sender, out, count->key.task);
	put_place(sender, out, &count->key.leaf);
	wire_put(out, count->key.event, 2);
	wire_put(out, count->key.mode, 1);
	wire_put(out, count->samples, 8);
	wire_put(out, count->period, 8);
	put_details(sender, out, count->key.task);
	put_moments(sender, out, count);
}

static void put_loss(struct sender *sender, const struct tally_loss *loss)
{
	struct buffer *out = begin_row(sender, FLEET_LOSSES);

	wire_put(out, loss->key.event, 2);
	wire_put(out, loss->lost, 8);
	wire_put(out, loss->throttles, 8);
	wire_put(out, loss->enabled_ns, 8);
	wire_put(out, loss->running_ns, 8);
}

static void put_lock(struct sender *sender, const struct tally_lock *lock)
{
	const uint64_t *const figures[] = { LOCK_FIGURE_FIELDS(&lock->figures) };
	struct buffer *out = begin_row(sender, FLEET_LOCKS);

	put_task(sender, out, lock->key.task);
	put_place(sender, out, &lock->key.site);
	wire_put_text(out, lock->key.name);
	wire_put(out, lock->key.id, 8);
	wire_put(out, lock->key.type, 1);
	for (size_t i = 0; i < COUNT_OF(figures); i++)
		wire_put(out, *figures[i], 8);
	put_details(sender, out, lock->key.task);
}

static void put_path(struct sender *sender, const struct tally_path *path)
{
	const uint64_t *const figures[] = { PATH_FIGURE_FIELDS(&path->figures) };
	struct buffer *out = begin_row(sender, FLEET_PATHS);
	uint16_t buckets[PATH_BUCKETS];
	size_t used = 0;

	put_task(sender, out, path->key.task);
	wire_put_text(out, path->key.name);
	wire_put(out, path->key.source, 4);
	for (size_t i = 0; i < COUNT_OF(figures); i++)
		wire_put(out, *figures[i], 8);
	for (size_t bucket = 0; bucket < PATH_BUCKETS; bucket++)
		if (path->figures.histogram[bucket])
			buckets[used++] = (uint16_t)bucket;
	buffer_add_varint(out, used);
	buffer_add(out, buckets, used * sizeof *buckets);
	buffer_add_varint(out, used);
	for (size_t i = 0; i < used; i++)
		wire_put(out, path->figures.histogram[buckets[i]], 8);
	put_details(sender, out, path->key.task);
}

static void put_batch(struct sender *sender, const struct session_slice *range)
{
	const struct tally *tally = sender->tally;
	struct buffer *out = begin_row(sender, FLEET_BATCHES);

	wire_put(out, range->first, 8);
	wire_put(out, range->last, 8);
	wire_put(out, (uint64_t)range->start, 8);
	wire_put(out, (uint64_t)range->end, 8);
	wire_put(out,
		 tally->counts.count + tally->losses.count + tally->locks.count +
			 tally->paths.count,
		 4);
	wire_put(out, entries_checksum(tally), 8);
	wire_put(out, tally->timed, 1);
}

bool entries_send(struct server *server, struct outbox *outbox, const struct tally *tally,
		  const struct session_slice *range, const char *host, struct error *err)
{
	AUTO(sender_free) struct sender sender = { .tally = tally, .outbox = outbox };
	uint64_t id;

	if (getrandom(&id, sizeof id, 0) != sizeof id)
		return fail_errno(err, "cannot make an id for a batch");
	wire_put_text(&sender.prefix, tally->runs.items[range->run].uuid);
	wire_put(&sender.prefix, fleet_seconds(range->start), 4);
	wire_put(&sender.prefix, id, 8);
	sender.image_ids = xcalloc(tally->images.count, sizeof *sender.image_ids);
	for (uint32_t i = 0; i < tally->images.count; i++)
		sender.image_ids[i] = image_id(tally_image(tally, i), host);
	sender.run_start = tally->runs.items[range->run].started;
	VECTOR_EACH(moment, &tally->moments)
		if (tally->timed && !moment->coarse)
			VECTOR_PUSH(&sender.moments,
				    (struct placed_moment){ moment->count, moment });
	VECTOR_SORT_BY_KEY(&sender.moments);
	TABLE_EACH(const struct tally_count, count, &tally->counts) {
		put_count(&sender, count);
		if (!outbox_send_if_full(outbox, server, err))
			return false;
	}
	TABLE_EACH(const struct tally_loss, loss, &tally->losses)
		put_loss(&sender, loss);
	TABLE_EACH(const struct tally_lock, lock, &tally->locks)
		put_lock(&sender, lock);
	TABLE_EACH(const struct tally_path, path, &tally->paths)
		put_path(&sender, path);
	put_batch(&sender, range);
	return outbox_send_if_full(outbox, server, err);
}
