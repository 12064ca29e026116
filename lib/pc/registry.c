/*
 * The process's counters. Those of one name are one counter, which outlives the code that defined
 * it. A region cannot grow, so each is followed by one four times as large.
 */
#include <errno.h>
#include <pthread.h>
#include <string.h>

#include "lib/pc/private.h"

#define OVERFLOW_NAME "[more counters]"

enum {
	FIRST_CAPACITY = 8,
	MOST_REGIONS = 5
};

_Static_assert(FIRST_CAPACITY << 2 * (MOST_REGIONS - 1) == REGION_MOST_COUNTERS,
	       "collectors accept the largest region");

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct region regions[MOST_REGIONS];
static uint32_t region_count;
static int caller_errno, caller_cancel_state;

/* Holding the lock also preserves errno and defers the thread's cancellation. */
static void enter(void)
{
	const int code = errno;

	pthread_mutex_lock(&lock);
	caller_errno = code;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &caller_cancel_state);
}

static void leave(void)
{
	const int code = caller_errno, cancel_state = caller_cancel_state;

	pthread_mutex_unlock(&lock);
	pthread_setcancelstate(cancel_state, NULL);
	errno = code;
}

static void leave_in_child(void)
{
	for (uint32_t i = 0; i < region_count; i++)
		libpc_region_renew(&regions[i]);
	leave();
}

/*
 * Keeps a plug-in that contains libpc from leaking descriptors when it is unloaded. The memory
 * stays mapped, because this also runs at exit, when other threads may still be measuring.
 */
__attribute__((destructor)) static void close_files(void)
{
	if (pthread_mutex_trylock(&lock))
		return;
	for (uint32_t i = 0; i < region_count; i++)
		libpc_region_close_file(&regions[i]);
	pthread_mutex_unlock(&lock);
}

static struct region_cell *find_counter(const char *name)
{
	for (const struct region *region = regions; region < regions + region_count; region++)
		for (uint32_t i = 0; i < region->count; i++)
			if (!strncmp(region_name(region, i), name, REGION_NAME_SIZE - 1))
				return region_cells(region, i);
	return NULL;
}

static struct region_cell *add_counter(const char *name)
{
	struct region *region = &regions[region_count ? region_count - 1 : 0];

	if (region_count == MOST_REGIONS && region->count >= region->capacity - 1) {
		if (region->count == region->capacity)
			return region_cells(region, region->count - 1);
		name = OVERFLOW_NAME;
	} else if (!region_count || region->count == region->capacity) {
		region = &regions[region_count];
		if (!libpc_region_open(region, FIRST_CAPACITY << 2 * region_count))
			return NULL;
		region_count++;
	}
	const uint32_t counter = region->count++;

	memcpy(region_name(region, counter), name, strnlen(name, REGION_NAME_SIZE - 1));
	__atomic_store_n(&((struct region_header *)region->base)->count, region->count,
			 __ATOMIC_RELEASE);
	return region_cells(region, counter);
}

static void set_up(void)
{
	enter();
	libpc_set_up();
	leave();
	pthread_atfork(enter, leave, leave_in_child);
}

void pc_register(struct pc_counter *counter)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, set_up);
	enter();
	if (!counter->pc_cells) {
		struct region_cell *cells =
			find_counter(counter->pc_name) ?: add_counter(counter->pc_name);

		counter->pc_stride = cells ? sizeof *cells : 0;
		__atomic_store_n(&counter->pc_cells, cells ?: &libpc_scratch, __ATOMIC_RELEASE);
	}
	leave();
}

/* False past the region's last counter. */
static bool describe(uint32_t region, uint32_t counter, char name[REGION_NAME_SIZE],
		     struct path_line *line)
{
	enter();
	const bool exists = region < region_count && counter < regions[region].count;

	if (exists) {
		memcpy(name, region_name(&regions[region], counter), REGION_NAME_SIZE - 1);
		*line = libpc_summarize(&regions[region], counter);
	}
	leave();
	return exists;
}

/* The lock is not held while writing, which may block, and would hold up every fork. */
void pc_dump(FILE *file)
{
	char name[REGION_NAME_SIZE] = "";
	struct path_line line;

	for (uint32_t region = 0; region < MOST_REGIONS; region++)
		for (uint32_t counter = 0; describe(region, counter, name, &line); counter++)
			if (line.time.count || line.discarded)
				libpc_print_line(file, name, &line);
}

void pc_reset(void)
{
	enter();
	for (struct region *region = regions; region < regions + region_count; region++)
		for (uint32_t counter = 0; counter < region->count; counter++)
			libpc_reset_counter(region, counter);
	leave();
}
