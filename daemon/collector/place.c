/* From addresses to images. */
#include <sys/stat.h>

#include "daemon/collector/collector_state.h"
#include "daemon/process/procfs_maps.h"
#include "lib/base/clock.h"

#define SETTLING_TIME (3600 * SECOND)

/*
 * Finds the mapping that holds an address. The known maps can be wrong only after lost records or
 * an mremap. They are then read again from procfs, at most once in a slice.
 */
static const struct mapping *find_mapping(struct collector *collector, struct process *process,
					  uint64_t address, bool sampled)
{
	const struct mapping *mapping = address_map_find(&process->maps, address);

	if ((mapping && process->losses == collector->processes.losses) ||
	    !collector->processes.live || !sampled || process->exited || !process->pid ||
	    process->maps_read == collector->processes.slice)
		return mapping;
	procfs_explain_sample(&collector->processes, process, address);
	return address_map_find(&process->maps, address);
}

void name_generated_code(struct collector *collector, struct process *process)
{
	AUTO_VECTOR place_list places = { 0 };

	runtimes_add_late_names(process, collector->time, &places);
	VECTOR_EACH(place, &places)
		slice_frame(&collector->slice, place, TALLY_NONE);
}

/*
 * Whether the file is one of the system's own and has long been left alone. Those are replaced
 * under a new inode, since writing into one would crash every program that runs it.
 */
static bool is_settled(const struct binary *binary)
{
	struct stat status;

	return (text_starts_with(binary->path, "/usr/") ||
		text_starts_with(binary->path, "/lib")) &&
	       !text_starts_with(binary->path, "/usr/local/") &&
	       !text_starts_with(binary->path, "/usr/src/") && !fstat(binary->file->fd, &status) &&
	       !status.st_uid && clock_from_timespec(status.st_ctim) < clock_wall() - SETTLING_TIME;
}

/*
 * Has the namer read a file's symbols now. The file may be overwritten as soon as its process ends,
 * which can be before the end of the slice.
 */
static void preload_symbols(struct collector *collector, struct binary *binary)
{
	binary->preloaded = true;
	if (binary->kind == IMAGE_VDSO || is_settled(binary))
		return;
	struct naming_job job = { binary_hold(binary), shared_file_hold(binary->file), { 0 } };

	namer_submit(collector->namer, &job, 1, false);
}

static struct place place_in_process(struct collector *collector, struct process *process,
				     uint64_t address, bool sampled)
{
	const struct mapping *mapping =
		process ? find_mapping(collector, process, address, sampled) : NULL;

	if (!mapping)
		return (struct place){ .binary = collector->unknown };
	struct map_source *source = mapping->source;
	struct binary *binary = source->kind == IMAGE_JIT
					? NULL
					: finder_binary(&collector->finder, process, source);

	if (source->kind == IMAGE_JIT || !binary)
		return place_in_generated_code(collector, process, source, address);
	if (!binary->preloaded && binary->file && collector->processes.live)
		preload_symbols(collector, binary);
	return (struct place){ .binary = binary, .offset = mapping_offset(mapping, address) };
}

struct place place_of_sample(struct collector *collector, struct process *process, uint64_t address)
{
	return place_in_process(collector, process, address, true);
}

struct place place_of_user(struct collector *collector, struct process *process, uint64_t address)
{
	return place_in_process(collector, process, address, false);
}

struct place place_of_kernel(struct collector *collector, uint64_t address)
{
	const struct place place = kernel_place(&collector->kernel, address);

	return place.binary ? place : (struct place){ .binary = collector->unknown };
}
