#include "daemon/runtimes/registry/runtimes.h"

#include "daemon/runtimes/java/java.h"
#include "daemon/runtimes/jit/jit.h"
#include "daemon/runtimes/node/node.h"
#include "daemon/runtimes/python/python.h"

/* Perf maps and jitdump accept any address, so they come last. */
static const struct runtime_type *const types[] = {
	&python_runtime,
	&java_runtime,
	&node_runtime,
	&jit_runtime,
};

_Static_assert(COUNT_OF(types) <= MOST_RUNTIMES, "each process needs a pointer for each runtime");

struct runtimes {
	struct runtime_host host;
	struct runtime *each[COUNT_OF(types)];
};

struct runtimes *runtimes_new(struct runtime_host host)
{
	struct runtimes *runtimes = xcalloc(1, sizeof *runtimes);

	runtimes->host = host;
	for (size_t i = 0; i < COUNT_OF(types); i++) {
		runtimes->each[i] = xcalloc(1, types[i]->size);
		runtimes->each[i]->host = &runtimes->host;
	}
	return runtimes;
}

void runtimes_free(struct runtimes *runtimes)
{
	for (size_t i = 0; runtimes && i < COUNT_OF(types); i++) {
		if (types[i]->finish)
			types[i]->finish(runtimes->each[i]);
		free(runtimes->each[i]);
	}
	free(runtimes);
}

void runtimes_offer_captures(struct runtimes *runtimes, struct capture_channel *channel)
{
	runtimes->host.captures = channel;
}

bool runtimes_note_map(struct runtimes *runtimes, struct process *process,
		       struct map_source *source)
{
	bool marker = false;

	for (size_t i = 0; i < COUNT_OF(types); i++)
		marker |=
			types[i]->note_map &&
			types[i]->note_map(runtimes->each[i], &process->runtime_states[i], source);
	for (size_t i = 0; source->kind == IMAGE_JIT && i < COUNT_OF(types); i++)
		if (types[i]->note_generating)
			types[i]->note_generating(runtimes->each[i], &process->runtime_states[i],
						  process);
	return marker;
}

bool runtimes_find_place(struct runtimes *runtimes, struct process *process, uint64_t address,
			 int64_t time, struct place *place)
{
	for (size_t i = 0; i < COUNT_OF(types); i++)
		if (types[i]->find_place &&
		    types[i]->find_place(runtimes->each[i], &process->runtime_states[i], process,
					 address, time, place))
			return true;
	return false;
}

void runtimes_add_late_names(const struct process *process, int64_t time, place_list *places)
{
	for (size_t i = 0; i < COUNT_OF(types); i++)
		if (process->runtime_states[i] && types[i]->add_late_names)
			types[i]->add_late_names(process->runtime_states[i], process, time, places);
}

const struct runtime_type *runtimes_find_language(struct runtimes *runtimes,
						  struct process *process, void **state)
{
	for (size_t i = 0; i < COUNT_OF(types); i++) {
		if (types[i]->runs_source &&
		    types[i]->runs_source(runtimes->each[i], &process->runtime_states[i],
					  process)) {
			*state = process->runtime_states[i];
			return types[i];
		}
	}
	return NULL;
}

void runtimes_note_capture(struct runtimes *runtimes, struct process *process,
			   const struct record *record)
{
	void *state;
	const struct runtime_type *language = runtimes_find_language(runtimes, process, &state);

	if (language && language->note_capture)
		language->note_capture(state, record);
}

void runtimes_find_source_leaf(const struct process *process, const struct record *record,
			       struct place *place)
{
	for (size_t i = 0; i < COUNT_OF(types); i++)
		if (process->runtime_states[i] && types[i]->find_source_leaf)
			types[i]->find_source_leaf(process->runtime_states[i], process, record,
						   place);
}

void runtimes_end_program(struct process *process)
{
	for (size_t i = 0; i < COUNT_OF(types); i++)
		if (process->runtime_states[i])
			types[i]->end_program(TAKE(process->runtime_states[i]));
}
