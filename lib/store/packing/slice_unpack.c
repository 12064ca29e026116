/*
 * Adds the packed columns of a slice, which slice.h describes, to a tally. The data is not trusted,
 * so every number that refers to an image, task, frame or event is checked before it is used.
 */
#include "lib/base/hash.h"
#include "lib/base/memory.h"
#include "lib/image/source_code.h"
#include "lib/store/limits.h"
#include "lib/store/packing/details.h"
#include "lib/store/reader.h"

struct unpacker {
	const struct slice_target *target;
	struct tally *tally;
	struct cursor columns[MOST_COLUMNS];
	number_list tasks, frames; /* the tally's numbers */
	struct details_unpacker details;
	uint32_t parts; /* the filter's, with READ_STACKS if READ_BY_IMAGE needs them here */
	bool damaged;
};

static __attribute__((noinline)) uint64_t get_long(struct unpacker *unpacker, struct cursor *cursor)
{
	const uint64_t value = cursor_varint(cursor);

	unpacker->damaged |= cursor->overrun;
	return value;
}

/* Most numbers take one byte. */
static inline uint64_t get(struct unpacker *unpacker, enum slice_column column)
{
	struct cursor *cursor = &unpacker->columns[column];

	return cursor->left && *cursor->at < 0x80 ? cursor_u8(cursor) : get_long(unpacker, cursor);
}

/* A number below `limit`. */
static uint32_t get_below(struct unpacker *unpacker, enum slice_column column, uint64_t limit)
{
	const uint64_t value = get(unpacker, column);

	unpacker->damaged |= value >= limit;
	return value < limit ? (uint32_t)value : 0;
}

static uint32_t get_u32(struct unpacker *unpacker, enum slice_column column)
{
	return get_below(unpacker, column, UINT64_C(1) << 32);
}

static uint32_t look_up(struct unpacker *unpacker, const number_list *list, uint64_t index)
{
	unpacker->damaged |= index >= list->count;
	return index < list->count ? list->items[index] : 0;
}

static uint32_t get_image(struct unpacker *unpacker, enum slice_column column)
{
	return look_up(unpacker, unpacker->target->images, get(unpacker, column));
}

static uint32_t get_task(struct unpacker *unpacker, enum slice_column column)
{
	return look_up(unpacker, &unpacker->tasks, get(unpacker, column));
}

static uint16_t get_event(struct unpacker *unpacker, enum slice_column column)
{
	return (uint16_t)get_below(unpacker, column,
				   unpacker->tally->runs.items[unpacker->target->run].events.count);
}

static uint32_t find_caller(struct unpacker *unpacker, uint64_t code)
{
	if (code == CALLER_NONE || !(unpacker->parts & READ_STACKS))
		return TALLY_NONE;
	if (code == CALLER_TRUNCATED)
		return unpacker->parts & READ_BY_IMAGE ? TALLY_NONE : TALLY_TRUNCATED;
	return look_up(unpacker, &unpacker->frames,
		       unpacker->frames.count - 1 - (code - CALLER_FRAME));
}

static bool has_more(const struct unpacker *unpacker, enum slice_column column)
{
	return unpacker->columns[column].left && !unpacker->damaged &&
	       !tally_is_too_large(unpacker->tally);
}

static uint32_t add_task(const struct slice_target *target, struct tally_task task)
{
	const struct slice_filter *filter = &target->filter;
	const bool separated = target->tally->runs.items[target->run].separate & SEPARATE_THREAD;

	if ((filter->parts & READ_NO_PROCESSES &&
	     !(filter->parts & (READ_TIDS | READ_COMMAND_LINES)) && !separated) ||
	    (filter->forgotten && table_find(filter->forgotten, &task.tgid)))
		task.tgid = task.tid = TALLY_NONE;
	return table_intern(&target->tally->tasks, &task, NULL);
}

static void unpack_tasks(struct unpacker *unpacker)
{
	struct tally_task task = { .run = unpacker->target->run };

	while (has_more(unpacker, COLUMN_TASKS)) {
		const uint64_t executable = get(unpacker, COLUMN_TASKS);

		task.executable =
			executable ? look_up(unpacker, unpacker->target->images, executable - 1)
				   : TALLY_NONE;
		task.tgid += get_u32(unpacker, COLUMN_TASKS);
		task.tid = get_u32(unpacker, COLUMN_TASKS) - 1;
		task.cpu = get_below(unpacker, COLUMN_TASKS, SESSION_MOST_CPUS + 1) - 1;
		if (!unpacker->damaged)
			VECTOR_PUSH(&unpacker->tasks, add_task(unpacker->target, task));
	}
}

typedef VECTOR(struct tally_frame) site_list;

static void unpack_sites(struct unpacker *unpacker, site_list *sites)
{
	uint64_t image = 0, offset = 0;

	while (has_more(unpacker, COLUMN_SITES)) {
		const uint64_t step = get(unpacker, COLUMN_SITES);

		image += step;
		offset = (step ? 0 : offset) + get(unpacker, COLUMN_SITES);
		VECTOR_PUSH(sites,
			    (struct tally_frame){
				    .offset = offset,
				    .image = look_up(unpacker, unpacker->target->images, image) });
	}
}

static bool is_source(const struct tally *tally, uint32_t image)
{
	return tally_image(tally, image)->kind == IMAGE_SOURCE;
}

/* What READ_BY_IMAGE keeps of a stack, given what it has kept of the frame's caller. */
static uint32_t add_reduced_frame(struct tally *tally, struct tally_frame frame)
{
	frame.offset = FOLDED_OFFSET;
	if (is_source(tally, frame.image)) {
		frame.caller = TALLY_NONE;
		return strcmp(tally_image(tally, frame.image)->key.path, SOURCE_GAP) == 0
			       ? TALLY_NONE
			       : tally_add_frame(tally, frame);
	}
	if (!tally_is_frame(frame.caller) ||
	    !is_source(tally, tally_frame(tally, frame.caller)->image))
		return frame.caller;
	return tally_add_frame(tally, frame);
}

static void unpack_frames(struct unpacker *unpacker)
{
	AUTO_VECTOR site_list sites = { 0 };
	AUTO_VECTOR number_list depths = { 0 };

	unpack_sites(unpacker, &sites);
	while (has_more(unpacker, COLUMN_FRAME_CALLERS)) {
		const uint64_t code = get(unpacker, COLUMN_FRAME_CALLERS);
		const uint32_t caller = find_caller(unpacker, code);
		const uint32_t site = get_below(unpacker, COLUMN_FRAME_SITES, sites.count);
		const uint32_t above = code < CALLER_FRAME
					       ? 0
					       : look_up(unpacker, &depths,
							 depths.count - 1 - (code - CALLER_FRAME));

		unpacker->damaged |= above >= SESSION_MOST_DEPTH;
		if (unpacker->damaged || !sites.count)
			return;
		struct tally_frame frame = sites.items[site];

		frame.caller = caller;
		VECTOR_PUSH(&depths, above + 1);
		VECTOR_PUSH(&unpacker->frames, unpacker->parts & READ_BY_IMAGE
						       ? add_reduced_frame(unpacker->tally, frame)
						       : tally_add_frame(unpacker->tally, frame));
	}
}

/* Offsets ascend, so the counts of one symbol come together and reach the tally as one. */
struct fold {
	size_t passed; /* the symbols that start at or before the offset */
	struct tally_count named, unnamed;
};

static void add_count(const struct slice_target *target, const struct tally_count *count)
{
	if (target->filter.parts & READ_TIMES)
		slice_target_add(target, count->key,
				 slice_target_moment(target, count->samples, count->period));
	else
		tally_add_count(target->tally, count->key, count->samples, count->period);
}

static void fold_flush(const struct slice_target *target, struct tally_count *sum)
{
	if (sum->samples || sum->period)
		add_count(target, sum);
	sum->samples = sum->period = 0;
}

static struct tally_count *fold_sum(struct fold *fold, const struct slice_target *target,
				    const struct tally_frame *leaf)
{
	const symbol_list *symbols = &tally_image(target->tally, leaf->image)->symbols;

	/* Strides double, so a near symbol is found at once and a far one in few steps. */
	while (fold->passed < symbols->count && symbols->items[fold->passed].offset <= leaf->offset)
		for (size_t stride = 1;
		     fold->passed + stride <= symbols->count &&
		     symbols->items[fold->passed + stride - 1].offset <= leaf->offset;
		     stride *= 2)
			fold->passed += stride;
	const struct image_symbol *symbol = fold->passed ? &symbols->items[fold->passed - 1] : NULL;

	if (!symbol || leaf->offset - symbol->offset >= symbol->size)
		return &fold->unnamed;
	if (fold->named.key.leaf.offset != symbol->offset)
		fold_flush(target, &fold->named);
	fold->named.key.leaf.offset = symbol->offset;
	return &fold->named;
}

/* Neighbouring counts mostly have one caller, and reach the tally as one. */
static struct tally_count *image_sum(struct fold *fold, const struct slice_target *target,
				     uint32_t caller)
{
	if (fold->unnamed.key.leaf.caller != caller)
		fold_flush(target, &fold->unnamed);
	fold->unnamed.key.leaf.caller = caller;
	return &fold->unnamed;
}

static bool is_in_share(const struct slice_filter *filter, const struct tally_count_key *key)
{
	const uint32_t group[] = { key->task, key->leaf.image };

	return filter->shares < 2 ||
	       hash_bytes(group, sizeof group) % filter->shares == filter->share;
}

static void take_count(struct unpacker *unpacker, struct fold *fold,
		       const struct tally_count *count, bool wanted)
{
	const struct slice_target *target = unpacker->target;
	struct tally_count *sum = NULL;

	if (unpacker->parts & READ_BY_IMAGE)
		sum = image_sum(fold, target, count->key.leaf.caller);
	else if (unpacker->parts & READ_FOLDED)
		sum = fold_sum(fold, target, &count->key.leaf);
	if (target->details.left) {
		VECTOR_PUSH(&unpacker->details.counts,
			    (struct stored_count){ sum ? sum->key : count->key,
						   { count->samples, count->period },
						   wanted });
	} else if (wanted && sum) {
		sum->samples += count->samples;
		sum->period += count->period;
	} else if (wanted) {
		add_count(target, count);
	}
}

static uint64_t sum_samples(struct unpacker *unpacker, uint32_t count)
{
	uint64_t sum = 0;

	while (count-- && !unpacker->damaged)
		sum += get(unpacker, COLUMN_SAMPLES);
	return sum;
}

static void unpack_group(struct unpacker *unpacker, bool has_callers)
{
	struct tally_count_key key = { .leaf.caller = TALLY_NONE };

	key.task = get_task(unpacker, COLUMN_GROUPS);
	key.event = get_event(unpacker, COLUMN_GROUPS);
	key.mode = (uint16_t)get_below(unpacker, COLUMN_GROUPS, MODE_KERNEL + 1);
	key.leaf.image = get_image(unpacker, COLUMN_GROUPS);
	const uint64_t common = get(unpacker, COLUMN_GROUPS);
	const bool wanted = is_in_share(&unpacker->target->filter, &key);
	const bool by_image = unpacker->parts & READ_BY_IMAGE;
	const bool is_one_sum =
		by_image && common && !has_callers && !unpacker->target->details.left;
	struct fold fold = { .named.key = key, .unnamed.key = key };

	fold.unnamed.key.leaf.offset = FOLDED_OFFSET;
	for (uint32_t left = get_below(unpacker, COLUMN_GROUPS, SESSION_MOST_ENTRIES); left;
	     left = is_one_sum ? 0 : left - 1) {
		const uint64_t samples =
			is_one_sum ? sum_samples(unpacker, left) : get(unpacker, COLUMN_SAMPLES);
		const uint64_t period =
			common ? samples * (common - 1) : get(unpacker, COLUMN_PERIODS);

		if (!by_image)
			key.leaf.offset += get(unpacker, COLUMN_OFFSETS);
		if (has_callers)
			key.leaf.caller = find_caller(unpacker, get(unpacker, COLUMN_CALLERS));
		if (unpacker->damaged)
			return;
		take_count(unpacker, &fold, &(struct tally_count){ key, samples, period }, wanted);
	}
	fold_flush(unpacker->target, &fold.named);
	fold_flush(unpacker->target, &fold.unnamed);
}

static void unpack_loss(struct unpacker *unpacker)
{
	struct tally_loss loss = { .key = { unpacker->target->run,
					    get_event(unpacker, COLUMN_LOSSES) } };

	loss.lost = get(unpacker, COLUMN_LOSSES);
	loss.throttles = get(unpacker, COLUMN_LOSSES);
	loss.enabled_ns = get(unpacker, COLUMN_LOSSES);
	loss.running_ns = get(unpacker, COLUMN_LOSSES);
	if (!unpacker->damaged)
		tally_add_loss(unpacker->tally, &loss);
}

static void unpack_lock(struct unpacker *unpacker)
{
	struct tally_lock lock = { 0 };
	uint64_t *const figures[] = { LOCK_FIGURE_FIELDS(&lock.figures) };

	lock.key.task = get_task(unpacker, COLUMN_LOCKS);
	lock.key.type = get_below(unpacker, COLUMN_LOCKS, LOCK_TYPE_COUNT);
	lock.key.id = get(unpacker, COLUMN_LOCKS);
	lock.key.name = cursor_string(&unpacker->columns[COLUMN_LOCKS]);
	lock.key.site.image = get_image(unpacker, COLUMN_LOCKS);
	lock.key.site.offset = get(unpacker, COLUMN_LOCKS);
	lock.key.site.caller = find_caller(unpacker, get(unpacker, COLUMN_LOCKS));
	for (size_t i = 0; i < COUNT_OF(figures); i++)
		*figures[i] = get(unpacker, COLUMN_LOCKS);
	if (unpacker->damaged)
		return;
	lock.key.task = details_unpack_owner(&unpacker->details, DETAIL_LOCK_OWNERS, lock.key.task);
	tally_add_lock(unpacker->tally, lock.key, &lock.figures);
}

static void unpack_path(struct unpacker *unpacker)
{
	struct tally_path path = { 0 };
	uint64_t *const figures[] = { PATH_FIGURE_FIELDS(&path.figures) };

	path.key.task = get_task(unpacker, COLUMN_PATHS);
	path.key.source = get_u32(unpacker, COLUMN_PATHS);
	path.key.name = cursor_string(&unpacker->columns[COLUMN_PATHS]);
	for (size_t i = 0; i < COUNT_OF(figures); i++)
		*figures[i] = get(unpacker, COLUMN_PATHS);
	for (uint64_t bucket = 0, count; (count = get(unpacker, COLUMN_PATHS)); bucket++) {
		bucket += get_below(unpacker, COLUMN_PATHS, PATH_BUCKETS - bucket);
		if (unpacker->damaged)
			return;
		path.figures.histogram[bucket] = count;
	}
	if (unpacker->damaged)
		return;
	path.key.task = details_unpack_owner(&unpacker->details, DETAIL_PATH_OWNERS, path.key.task);
	tally_add_path(unpacker->tally, path.key, &path.figures);
}

static uint32_t parts_to_unpack(const struct slice_target *target)
{
	const uint32_t parts = target->filter.parts;

	if (parts & READ_BY_IMAGE)
		VECTOR_EACH(image, target->images)
			if (is_source(target->tally, *image))
				return parts | READ_STACKS;
	return parts;
}

static uint32_t wanted_columns(const struct unpacker *unpacker)
{
	const struct slice_filter *filter = &unpacker->target->filter;
	const bool only_counts = filter->share || filter->only_counts;
	const uint32_t parts =
		unpacker->parts & (only_counts ? READ_COUNTS | READ_STACKS : UINT32_MAX);
	uint32_t wanted = only_counts ? 0 : 1 << COLUMN_LOSSES;

	if (parts & (READ_COUNTS | READ_LOCKS | READ_PATHS))
		wanted |= 1 << COLUMN_TASKS;
	if (parts & READ_COUNTS)
		wanted |= 1 << COLUMN_GROUPS | 1 << COLUMN_SAMPLES | 1 << COLUMN_PERIODS;
	if (parts & READ_COUNTS && !(unpacker->parts & READ_BY_IMAGE))
		wanted |= 1 << COLUMN_OFFSETS;
	if (parts & READ_STACKS)
		wanted |= 1 << COLUMN_CALLERS | 1 << COLUMN_SITES | 1 << COLUMN_FRAME_CALLERS |
			  1 << COLUMN_FRAME_SITES;
	if (parts & READ_LOCKS)
		wanted |= 1 << COLUMN_LOCKS;
	if (parts & READ_PATHS)
		wanted |= 1 << COLUMN_PATHS;
	return wanted;
}

enum unpack_result slice_unpack(struct codec *codec, struct cursor data,
				const struct slice_target *target)
{
	struct unpacker unpacker = { .target = target,
				     .tally = target->tally,
				     .parts = parts_to_unpack(target) };

	unpacker.damaged =
		!columns_unpack(codec, data, wanted_columns(&unpacker), unpacker.columns);
	const bool has_callers = unpacker.columns[COLUMN_CALLERS].left;

	details_unpacker_init(&unpacker.details, target);
	unpack_tasks(&unpacker);
	unpack_frames(&unpacker);
	while (has_more(&unpacker, COLUMN_GROUPS))
		unpack_group(&unpacker, has_callers);
	if (!unpacker.damaged)
		details_unpack_counts(&unpacker.details);
	while (has_more(&unpacker, COLUMN_LOSSES))
		unpack_loss(&unpacker);
	while (has_more(&unpacker, COLUMN_LOCKS))
		unpack_lock(&unpacker);
	while (has_more(&unpacker, COLUMN_PATHS))
		unpack_path(&unpacker);
	VECTOR_FREE(&unpacker.tasks);
	VECTOR_FREE(&unpacker.frames);
	details_unpacker_free(&unpacker.details);
	if (tally_is_too_large(target->tally))
		return UNPACK_TOO_LARGE;
	return unpacker.damaged || unpacker.details.damaged ? UNPACK_DAMAGED : UNPACK_DONE;
}
