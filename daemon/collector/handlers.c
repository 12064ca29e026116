/* What each kind of record does to the collector. */
#include <sys/param.h>

#include "daemon/collector/attribution.h"
#include "daemon/collector/collector_state.h"
#include "daemon/process/descent.h"
#include "daemon/process/procfs.h"
#include "lib/base/clock.h"

/* While the store takes nothing, the slice may grow this far; then samples count as lost. */
enum {
	LARGEST_SLICE = 1 << 19
};

/* Enough for every file in one stack. */
#define FEWEST_SPARE_FILES 64U

static bool has_bit(uint32_t bits, uint32_t event)
{
	return event < 32 && bits >> event & 1;
}

/* With one writer, a plain store is enough and spares a locked instruction. */
static void advance(_Atomic uint64_t *counter, uint64_t amount)
{
	atomic_store_explicit(counter, atomic_load_explicit(counter, memory_order_relaxed) + amount,
			      memory_order_relaxed);
}

void collector_add_loss(struct collector *collector, const struct tally_loss *loss)
{
	if (loss->key.event >= collector->run.events.count)
		return;
	tally_add_loss(&collector->slice.tally, loss);
	advance(&collector->lost, loss->lost);
}

static bool is_listed(const text_list *paths, const char *path)
{
	VECTOR_EACH(listed, paths)
		if (path && !strcmp(*listed, path))
			return true;
	return false;
}

static bool is_kept(const struct collector *collector, const struct process *process,
		    const struct binary *binary, enum cpu_mode mode)
{
	const text_list *kept = collector->kept_images;

	if (!kept || !kept->count || is_listed(kept, binary->path) ||
	    is_listed(kept, binary->file_path))
		return true;
	return tally_is_nested(mode, binary->kind, collector->run.separate) && process &&
	       process->executable && is_listed(kept, process->executable->path);
}

static struct place place_of(struct collector *collector, struct process *process,
			     const struct record *record)
{
	switch (record->mode) {
	case RECORD_USER:
		return place_of_sample(collector, process, record->sample.address);
	case RECORD_KERNEL:
		return place_of_kernel(collector, record->sample.address);
	case RECORD_HYPERVISOR:
		return (struct place){ .binary = collector->unknown };
	default:
		return (struct place){ .binary = collector->guest };
	}
}

static bool is_idling(struct collector *collector, const struct record *record)
{
	return !record->pid && record->mode == RECORD_KERNEL &&
	       has_bit(collector->timer_events, record->event) &&
	       kernel_is_idle_loop(&collector->kernel, record->sample.address);
}

static void count_sample(struct collector *collector, struct process *process,
			 const struct deferred_sample *sample)
{
	const int64_t time = collector_unix_time(collector, sample->time);
	struct tally_count_key key = sample->key;

	key.task = collector_describe_task(collector, process, sample->ids);
	if (time)
		tally_add_sample(&collector->slice.tally, key, sample->period, time);
	else
		tally_add_count(&collector->slice.tally, key, 1, sample->period);
}

void count_deferred(struct collector *collector, const struct process *only)
{
	size_t kept = 0;

	VECTOR_EACH(sample, &collector->deferred) {
		if (only && only->pid != sample->ids.tgid)
			collector->deferred.items[kept++] = *sample;
		else
			count_sample(collector,
				     processes_find(&collector->processes, sample->ids.tgid),
				     sample);
	}
	collector->deferred.count = kept;
}

static struct tally_task ids_of(const struct record *record)
{
	return (struct tally_task){ .tgid = record->pid, .tid = record->tid, .cpu = record->cpu };
}

void collector_add_unsampled(struct collector *collector, const struct record *like,
			     uint64_t samples)
{
	struct process *process = processes_find(&collector->processes, like->pid);
	const struct place place = { .binary = collector->unsampled };

	if (!is_kept(collector, process, place.binary, MODE_USER))
		return;
	struct tally_count_key key = { .leaf = slice_frame(&collector->slice, &place, TALLY_NONE),
				       .event = (uint16_t)like->event,
				       .mode = MODE_USER };

	for (uint64_t i = 0; i < samples; i++)
		count_sample(collector, process,
			     &(struct deferred_sample){ key, ids_of(like), like->sample.period,
							like->time });
	advance(&collector->samples, samples);
}

/*
 * A slice holds the file of each image that it hit until that image is named. When descriptors run
 * short, the images are named now and all the files are closed; those still in use are opened again
 * at their next sample. Records queue up meanwhile.
 */
static void free_descriptors(struct collector *collector)
{
	if (shared_files_spare() >= MIN(FEWEST_SPARE_FILES, collector->spare_files / 2))
		return;
	VECTOR_EACH(sample, &collector->deferred)
		slice_note_offset(&collector->slice, &sample->key.leaf);
	slice_send_for_naming(&collector->slice, collector->namer, true);
	binaries_close_files(&collector->binaries);
	namer_wait(collector->namer, NULL);
	collector->spare_files = shared_files_spare();
}

void collector_offer_captures(struct collector *collector, struct capture_channel *channel)
{
	runtimes_offer_captures(collector->runtimes, channel);
}

static uint32_t find_caller(struct collector *collector, struct process *process,
			    const struct record *record)
{
	if (!collector->observer || record->sample.chain.left)
		return stack_of(collector, process, record);
	struct record completed = *record;

	completed.sample.chain = collector->observer->find_chain(collector->observer, record);
	return stack_of(collector, process, &completed);
}

static void handle_sample(struct collector *collector, const struct record *record)
{
	struct process *process = processes_meet(&collector->processes, record->pid);
	struct tally *tally = &collector->slice.tally;

	if (!process || process->held || record->event >= collector->run.events.count ||
	    record->event > UINT16_MAX || is_idling(collector, record))
		return;
	if (record->sample.capture.left)
		runtimes_note_capture(collector->runtimes, process, record);
	if (collector->slice_flushed && tally->counts.count + tally->frames.count > LARGEST_SLICE) {
		collector_add_loss(collector,
				   &(struct tally_loss){ .key.event = record->event, .lost = 1 });
		return;
	}
	free_descriptors(collector);
	const enum cpu_mode mode = record->mode == RECORD_USER || record->mode == RECORD_GUEST_USER
					   ? MODE_USER
					   : MODE_KERNEL;
	struct place place = place_of(collector, process, record);

	if (!is_kept(collector, process, place.binary, mode))
		return;
	if (place.binary->kind == IMAGE_JIT && !has_bit(collector->stack_events, record->event))
		runtimes_find_source_leaf(process, record, &place);
	if (place.binary->kind == IMAGE_SOURCE)
		source_users_note(collector, process, record);
	struct tally_count_key key = { .leaf = slice_frame(&collector->slice, &place, TALLY_NONE),
				       .event = (uint16_t)record->event,
				       .mode = mode };

	if (has_bit(collector->stack_events, record->event))
		key.leaf.caller = find_caller(collector, process, record);
	if (collector->observer &&
	    collector->observer->take_sample(collector->observer, record, &key))
		return;
	const struct deferred_sample sample = { key, ids_of(record), record->sample.period,
						record->time };

	if (process->in_exec)
		VECTOR_PUSH(&collector->deferred, sample);
	else
		count_sample(collector, process, &sample);
	advance(&collector->samples, 1);
}

/*
 * The Unix time of the record being handled. A recording's clock is not the wall clock, so there
 * the result is a time safely past the end of the slice.
 */
static int64_t unix_time(const struct collector *collector)
{
	if (!collector->processes.live)
		return collector->run.ended + 2 * SECOND;
	/* The clocks are compared anew each time, since the wall's can step. */
	const int64_t age = clock_monotonic() - collector->time;

	return clock_wall() - age;
}

/* 0 in an import, because a recording does not say in Unix time when a process began. */
static int64_t start_time(const struct collector *collector)
{
	return collector->processes.live ? unix_time(collector) : 0;
}

void collector_set_build_id(struct collector *collector, const char *path, const uint8_t *build_id,
			    size_t size)
{
	const char *key = pool_intern(&collector->paths, path);
	struct recorded_build_id *recorded = table_upsert(&collector->build_ids, &key, NULL);

	recorded->size = size <= sizeof recorded->bytes ? (uint8_t)size : 0;
	memcpy(recorded->bytes, build_id, recorded->size);
}

static void add_recorded_build_id(struct collector *collector, struct record_map *map)
{
	if (map->build_id_size || !collector->build_ids.count)
		return;
	const char *key = pool_intern(&collector->paths,
				      text_starts_with(map->path, RECORDED_KERNEL) ? RECORDED_KERNEL
										   : map->path);
	const struct recorded_build_id *recorded = table_find(&collector->build_ids, &key);

	if (recorded) {
		memcpy(map->build_id, recorded->bytes, sizeof map->build_id);
		map->build_id_size = recorded->size;
	}
}

static void handle_map(struct collector *collector, const struct record *record)
{
	const bool of_kernel = record->mode == RECORD_KERNEL;
	struct record_map map = record->map;

	/* Every task outside our PID namespace has the pid 0. */
	if (!map.executable || (!of_kernel && (record->mode != RECORD_USER || !record->pid)))
		return;
	struct process *process =
		of_kernel ? NULL : processes_meet(&collector->processes, record->pid);

	if (!of_kernel && !process)
		return;
	add_recorded_build_id(collector, &map);
	struct map_source *source = map_source_new(&map);

	source->mapped_at = unix_time(collector);
	source->listed = !record->time;
	if (process)
		process_map(&collector->processes, process, source, map.offset);
	else
		kernel_map(&collector->kernel, source, map.offset);
	map_source_release(source);
	if (process && !process->in_exec)
		count_deferred(collector, process);
}

static void handle_comm(struct collector *collector, const struct record *record)
{
	struct processes *processes = &collector->processes;
	const struct process *process = processes_meet(processes, record->pid);
	const int64_t now = start_time(collector);
	struct record completed = *record;
	struct command *found = NULL;

	/* Every task outside our PID namespace has the pid 0. */
	if (!process || (processes->live && !record->pid))
		return;
	if (processes->live && record->comm.exec && !record->comm.command)
		completed.comm.command = found =
			procfs_command_after_exec(processes, process, record->comm.name, now);
	processes_comm(processes, &completed, now);
	command_release(found);
}

/* Map, fork, exec and symbol records may have been among those lost. */
static void handle_loss(struct collector *collector, const struct record *record)
{
	if (record->lost)
		collector_add_loss(collector, &(struct tally_loss){ .key.event = record->event,
								    .lost = record->lost });
	if (!collector->processes.live)
		return;
	collector->processes.losses++;
	collector->kernel.missed_records = true;
	descent_adopt_children(&collector->processes);
}

void collector_handle(struct collector *collector, const struct record *record)
{
	if (collector->observer)
		collector->observer->see_record(collector->observer, record);
	if (record->time > collector->time)
		collector->time = record->time;
	switch (record->type) {
	case RECORD_SAMPLE:
		handle_sample(collector, record);
		break;
	case RECORD_MAP:
		handle_map(collector, record);
		break;
	case RECORD_COMM:
		handle_comm(collector, record);
		break;
	case RECORD_FORK:
		processes_fork(&collector->processes, record, start_time(collector));
		break;
	case RECORD_EXIT:
		processes_exit(&collector->processes, record);
		break;
	case RECORD_LOST:
		handle_loss(collector, record);
		break;
	case RECORD_THROTTLE:
		collector_add_loss(collector, &(struct tally_loss){ .key.event = record->event,
								    .throttles = 1 });
		break;
	case RECORD_KERNEL_SYMBOL:
		kernel_note_symbol(&collector->kernel, record);
		break;
	default:
		break;
	}
}
