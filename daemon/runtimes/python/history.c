#include "daemon/runtimes/python/history.h"

#include <sys/param.h>

#include "daemon/runtimes/python/code.h"
#include "daemon/runtimes/python/log.h"
#include "lib/base/clock.h"

/* How long code may go unseen. That gets longer if it has already lived for long. */
#define SHORTEST_ABSENCE (250 * MILLISECOND)
#define LONGEST_ABSENCE (2 * SECOND)

#define ANY_ANCHOR UINT64_MAX
/* In place of a key's code, where its frame is a stretch. */
#define ANY_IN_STRETCH UINT64_MAX

enum {
	LARGEST_C_STACK = 8 << 20,
	LARGEST_HISTORY = 16 << 20,
	MOST_SIGHTINGS_SEARCHED = 256,
	MOST_FORMER_CODES = 64,
	/* Activations are listed by the stretch of the C stack in which their anchor lies. */
	STRETCH = 512,
	MOST_STRETCHES = 8,
};

struct sightings {
	struct sighting last;      /* before the sample in hand; it begins with the key */
	struct sighting elsewhere; /* the last before that one with another anchor */
	uint64_t newest;           /* its number */
};

struct seen_file {
	const struct binary *key;
	int64_t first_seen;
};

void python_history_init(struct python_history *history, struct binaries *binaries)
{
	*history = (struct python_history){ .binaries = binaries,
					    .files = TABLE_OF(struct seen_file),
					    .calls = TABLE_SET_OF(struct python_call),
					    .keys = { .entry_size = sizeof(struct sightings),
						      .key_size = sizeof(struct sighting_key) } };
}

void python_history_free(struct python_history *history)
{
	VECTOR_EACH(code, &history->codes)
		python_function_free(&code->function);
	VECTOR_FREE(&history->codes);
	VECTOR_FREE(&history->starts);
	VECTOR_FREE(&history->future);
	VECTOR_FREE(&history->last_look);
	table_free(&history->files);
	table_free(&history->calls);
	table_free(&history->keys);
	python_history_init(history, history->binaries);
}

bool python_history_is_full(const struct python_history *history)
{
	return history->codes.count * sizeof(struct python_code) + history->function_bytes +
		       history->calls.count * sizeof(struct python_call) +
		       history->keys.count * sizeof(struct sightings) +
		       history->future.count * sizeof(struct sighting) >
	       LARGEST_HISTORY;
}

static uint64_t end_of(const struct python_history *history, size_t index)
{
	const struct python_code *code = &history->codes.items[history->starts.items[index].code];

	return code->bytecode.start + code->bytecode.size;
}

/* Returns one of the codes that had to make way, or NO_CODE. */
static uint32_t add_start(struct python_history *history, struct python_range bytecode,
			  uint32_t code)
{
	const size_t after = COUNT_UP_TO(history->starts.items, history->starts.count, start,
					 bytecode.start + bytecode.size - 1);
	size_t first = after;

	while (first && end_of(history, first - 1) > bytecode.start)
		first--;
	const uint32_t former = first < after ? history->starts.items[first].code : NO_CODE;

	VECTOR_SPLICE(&history->starts, first, after - first, 1);
	history->starts.items[first] = (struct code_start){ bytecode.start, code };
	return former;
}

static bool read_code(struct python_history *history, struct cursor *log, int64_t time)
{
	struct python_code code = { .first_seen = time, .last_seen = time };

	code.address = cursor_varint(log);
	code.frame_size = cursor_varint(log);
	code.bytecode.start = cursor_varint(log);
	code.bytecode.size = cursor_varint(log);
	if (code.bytecode.start > INT64_MAX || code.bytecode.size - 1 >= LONGEST_BYTECODE ||
	    !python_function_read(&code.function, log, history->binaries))
		return false;
	struct seen_file *file = table_upsert(&history->files, &code.function.file, NULL);

	code.file_first_seen = file->first_seen = file->first_seen ?: time;
	history->function_bytes += code.function.bytes;
	code.former = add_start(history, code.bytecode, (uint32_t)history->codes.count);
	VECTOR_PUSH(&history->codes, code);
	return true;
}

/* Reads a code's number and its frame. NO_CODE if the number is of none. */
static uint32_t read_seen_code(struct python_history *history, struct cursor *log, int64_t time)
{
	const uint64_t code = cursor_varint(log), frame = cursor_varint(log);

	if (code >= history->codes.count)
		return NO_CODE;
	history->codes.items[code].last_seen = time;
	history->codes.items[code].last_frame = frame;
	return (uint32_t)code;
}

static struct sighting *future_sighting(const struct python_history *history, uint64_t number)
{
	return &history->future.items[number - 1 - history->dropped];
}

static void add_sighting(struct python_history *history, struct sighting sighting, uint64_t frame,
			 uint64_t code)
{
	sighting.key = (struct sighting_key){ frame, code };
	VECTOR_PUSH(&history->future, sighting);
	struct sightings *all = table_upsert(&history->keys, &sighting.key, NULL);
	struct sighting *previous =
		all->last.next ? future_sighting(history, all->newest) : &all->last;

	if (previous->time && previous->call.code == sighting.call.code)
		history->future.items[history->future.count - 1].repeats =
			previous->repeats + (previous->time != sighting.time);
	previous->next = all->newest = history->dropped + history->future.count;
}

/*
 * A sample of a call or a return in progress holds only part of a key. So the frame that an
 * activation was running is also entered without its code, and under the marks of history.h.
 */
static void add_running_frame(struct python_history *history, const struct sighting *running,
			      const struct sighting *caller)
{
	if (!running->anchor)
		return;
	if (history->lists_activations && !(running->anchor & BENEATH_ANCHOR))
		add_sighting(history, *running, running->anchor / STRETCH, ANY_IN_STRETCH);
	add_sighting(history, *running, running->key.frame, NO_CODE);
	add_sighting(history, *running,
		     running->key.frame + history->codes.items[running->call.code].frame_size +
			     BENEATH_FRAME,
		     NO_CODE);
	if (running->call.caller == NO_CALL)
		return;
	add_sighting(history, *caller, running->key.frame + BENEATH_FRAME, NO_CODE);
	if (running->key.code == caller->key.code)
		return;
	add_sighting(history, *running, caller->key.frame + NEXT_TO_FRAME, running->key.code);
	add_sighting(history, *caller, caller->key.frame + CALLER_IN_FRAME, running->key.code);
	add_sighting(history, *caller, running->key.frame + NEXT_TO_FRAME, caller->key.code);
}

/* A generator that only C resumes has no callers in its activation, whichever that is. */
static void add_generator(struct python_history *history, struct sighting seen)
{
	struct python_code *code = &history->codes.items[seen.call.code];

	code->is_generator = true;
	code->was_inlined |= seen.call.caller != NO_CALL;
	if (!code->was_inlined)
		seen.anchor = ANY_ANCHOR;
	add_sighting(history, seen, ANY_GENERATOR, seen.call.code);
}

static bool read_look(struct python_history *history, struct cursor *log, int64_t time)
{
	const uint64_t kept = cursor_varint(log), added = cursor_varint(log), count = kept + added;

	if (kept > history->last_look.count || added > DEEPEST_LOOK - kept)
		return false;
	struct sighting seen = kept ? history->last_look.items[kept - 1] : (struct sighting){ 0 };
	struct sighting caller =
		kept > 1 ? history->last_look.items[kept - 2] : (struct sighting){ 0 };

	seen.time = caller.time = time;
	history->last_look.count = kept;
	for (uint64_t i = kept; i < count; i++) {
		const uint32_t code = read_seen_code(history, log, time);
		const uint64_t offset = cursor_varint(log);
		const uint64_t anchor = cursor_varint(log);
		const uint64_t flags = cursor_varint(log);
		const bool is_entry = !i || !anchor || flags & FRAME_IS_ENTRY;

		if (code == NO_CODE || log->overrun)
			return false;
		const uint64_t frame = history->codes.items[code].last_frame;

		if (!i && flags & FRAME_ANCHOR_IS_SLOT)
			history->last_anchor = anchor;
		if (is_entry)
			add_running_frame(history, &seen, &caller);
		caller = seen;
		seen = (struct sighting){
			.key = { frame, code },
			.time = time,
			.anchor = anchor,
			.offset = (uint32_t)offset,
			.call = { code,
				  python_function_line(&history->codes.items[code].function,
						       offset),
				  is_entry ? NO_CALL
					   : table_intern(&history->calls, &caller.call, NULL) },
		};
		VECTOR_PUSH(&history->last_look, seen);
		if (anchor)
			add_sighting(history, seen, frame, code);
		if (anchor && flags & FRAME_IN_GENERATOR)
			add_generator(history, seen);
	}
	add_running_frame(history, &seen, &caller);
	return true;
}

bool python_history_read(struct python_history *history, struct cursor log)
{
	bool intact = true;

	if (history->future_start)
		VECTOR_SPLICE(&history->future, 0, history->future_start, 0);
	history->dropped += history->future_start;
	history->future_start = 0;
	while (intact && log.left) {
		const uint8_t kind = cursor_u8(&log);
		const int64_t time = (int64_t)(cursor_varint(&log) & INT64_MAX);

		if (kind == LOG_CODE)
			intact = read_code(history, &log, time);
		else if (kind == LOG_LOOK)
			intact = read_look(history, &log, time);
		else
			intact =
				kind == LOG_ALIVE && read_seen_code(history, &log, time) != NO_CODE;
	}
	return intact && !log.overrun;
}

void python_history_advance(struct python_history *history, int64_t time)
{
	for (; history->future_start < history->future.count; history->future_start++) {
		const struct sighting *next = &history->future.items[history->future_start];

		if (next->time > time)
			break;
		struct sightings *all = table_find(&history->keys, &next->key);

		if (all->last.anchor != next->anchor)
			all->elsewhere = all->last;
		all->last = *next;
	}
}

uint32_t python_code_line(const struct python_code *code, uint64_t instruction)
{
	const uint64_t offset = instruction - code->bytecode.start;

	return python_function_line(&code->function, offset ? offset - 1 : 0);
}

bool python_code_may_be_freed(const struct python_code *code, int64_t time)
{
	return time - code->last_seen >
	       MIN(SHORTEST_ABSENCE + (code->last_seen - code->first_seen) / 2, LONGEST_ABSENCE);
}

uint32_t python_history_code_at(const struct python_history *history, uint64_t address,
				int64_t time)
{
	const struct python_code *codes = history->codes.items;
	const size_t after =
		COUNT_UP_TO(history->starts.items, history->starts.count, start, address);

	if (!after)
		return NO_CODE;
	uint32_t code = history->starts.items[after - 1].code;

	for (uint32_t step = 0; step < MOST_FORMER_CODES; step++) {
		const uint32_t former = codes[code].former;

		if (former == NO_CODE || time >= codes[code].first_seen ||
		    time - codes[former].last_seen > codes[code].first_seen - time)
			break;
		code = former;
	}
	return address - codes[code].bytecode.start <= codes[code].bytecode.size ? code : NO_CODE;
}

uint32_t python_history_code_in(const struct python_history *history, uint64_t address,
				uint32_t header, int64_t time)
{
	const uint32_t code = python_history_code_at(history, address + header, time);

	return code != NO_CODE && history->codes.items[code].address == address
		       ? code
		       : python_history_code_at(history, address, time);
}

static bool may_be_in(const struct sighting *seen, struct python_range activation)
{
	if (seen->anchor == ANY_ANCHOR)
		return true;
	if (seen->anchor & BENEATH_ANCHOR)
		return seen->anchor - (activation.start + activation.size) < LARGEST_C_STACK;
	return seen->anchor && python_range_holds(activation, seen->anchor);
}

/* The first sighting between the sample in hand and `until` that may be of the activation. */
static const struct sighting *find_later(const struct python_history *history,
					 const struct sightings *all,
					 struct python_range activation, int64_t until)
{
	const struct sighting *later = &all->last;

	for (uint32_t i = 0; later->next && i < MOST_SIGHTINGS_SEARCHED; i++) {
		later = future_sighting(history, later->next);
		if (later->time >= until)
			break;
		if (may_be_in(later, activation))
			return later;
	}
	return NULL;
}

const struct sighting *python_history_find(const struct python_history *history,
					   struct sighting_key key, struct python_range activation,
					   int64_t time, int64_t reach)
{
	const struct sightings *all = table_find(&history->keys, &key);

	if (!all)
		return NULL;
	const struct sighting *best =
		may_be_in(&all->last, activation) ? &all->last : &all->elsewhere;

	if (may_be_in(best, activation) && time - best->time <= reach)
		reach = time - best->time;
	else
		best = NULL;
	return find_later(history, all, activation, time + reach) ?: best;
}

const struct sighting *python_history_next(const struct python_history *history,
					   struct sighting_key key, struct python_range activation)
{
	const struct sightings *all = table_find(&history->keys, &key);

	return all ? find_later(history, all, activation, INT64_MAX) : NULL;
}

const struct sighting *python_history_next_in(const struct python_history *history,
					      struct python_range activation)
{
	const uint64_t stretches = MIN(activation.size / STRETCH + 2, MOST_STRETCHES);
	const struct sighting *first = NULL;

	for (uint64_t i = 0; i < stretches; i++) {
		const struct sighting_key key = { activation.start / STRETCH + i, ANY_IN_STRETCH };
		const struct sighting *next = python_history_next(history, key, activation);

		if (next && (!first || next->time < first->time))
			first = next;
	}
	return first;
}
