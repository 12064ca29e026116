/*
 * Places addresses in generated code.
 *
 * A runtime lists its code under its own pid, but a child that it forks goes on running that code.
 * So where the child's listing has nothing, and the memory came with the fork, the parent's is
 * asked what was there at the time of the fork. Shared memory holds the same code for all who map
 * it, so there the parent and the siblings are asked what is there now.
 */
#include "daemon/collector/collector_state.h"
#include "daemon/process/procfs.h"

enum {
	MOST_SIBLINGS_ASKED = 256
};

/* The kernel shows shared anonymous memory as a deleted file. */
static bool is_shared(const struct map_source *source)
{
	return source->deleted && !text_starts_with(source->path, "/anon_hugepage");
}

/*
 * Whether another process has the same mapping. For maps that came from procfs or from the start of
 * a recording, no fork record says so, and their fields are compared instead.
 */
static bool has_same_memory(const struct process *other, const struct map_source *source,
			    uint64_t address)
{
	const struct mapping *mapping = address_map_find(&other->maps, address);

	return mapping && mapping->source->start == source->start &&
	       mapping->source->inode == source->inode &&
	       !strcmp(mapping->source->path, source->path);
}

static bool has_same_program(const struct process *a, const struct process *b)
{
	return a->executable && b->executable && a->executable->start == b->executable->start &&
	       !strcmp(a->executable->path, b->executable->path);
}

/* For a process that was running before the collection began. */
static void find_parent(struct collector *collector, struct process *process)
{
	struct procfs_status status = { .parent_pid = process->parent_pid };

	if (process->parent_sought)
		return;
	process->parent_sought = true;
	if (collector->processes.live)
		procfs_status(process->pid, &status);
	struct process *parent = processes_find(&collector->processes, status.parent_pid);

	if (!parent || !has_same_program(process, parent))
		return;
	process_inherit_code(process, parent);
	process->forked = collector->processes.live
				  ? procfs_start_time(process->pid) - collector->clock_offset
				  : collector->time;
}

static bool came_with_fork(const struct process *process, const struct map_source *source,
			   uint64_t address)
{
	if (!process->forked_from)
		return false;
	return source->mapped_by == process->pid
		       ? source->listed && has_same_memory(process->forked_from, source, address)
		       : true;
}

static struct place own_place(struct collector *collector, struct process *process,
			      uint64_t address, int64_t time)
{
	struct place place;

	return runtimes_find_place(collector->runtimes, process, address, time, &place)
		       ? place
		       : (struct place){ .binary = collector->unknown };
}

/* Offset 0 stands for an address whose function is in doubt. */
static bool is_unlisted(const struct place *place)
{
	return !place->symbol.name && place->offset;
}

static void ask_siblings(struct collector *collector, const struct process *process,
			 const struct map_source *source, uint64_t address, struct place *place)
{
	uint32_t asked = 0;

	VECTOR_EACH(sibling, &process->forked_from->heirs) {
		if (*sibling == process || !has_same_memory(*sibling, source, address))
			continue;
		if (asked++ == MOST_SIBLINGS_ASKED)
			return;
		const struct place theirs =
			own_place(collector, *sibling, address, collector->time);

		if (theirs.symbol.name) {
			*place = theirs;
			return;
		}
	}
}

struct place place_in_generated_code(struct collector *collector, struct process *process,
				     const struct map_source *source, uint64_t address)
{
	struct place place = own_place(collector, process, address, collector->time);

	for (; is_unlisted(&place); process = process->forked_from) {
		find_parent(collector, process);
		if (!came_with_fork(process, source, address))
			break;
		const struct place inherited =
			own_place(collector, process->forked_from, address,
				  is_shared(source) ? collector->time : process->forked);

		/*
		 * An unnamed sample can still get its name from a listing that is written later.
		 * That is more likely to be the parent's, so the sample goes to the parent's image.
		 */
		if (inherited.offset)
			place = inherited;
		if (is_unlisted(&place) && is_shared(source))
			ask_siblings(collector, process, source, address, &place);
	}
	return place;
}
