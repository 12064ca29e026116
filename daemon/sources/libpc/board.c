#include "daemon/sources/libpc/board.h"

#include <sys/param.h>

#include "daemon/collector/collector_state.h"
#include "lib/base/hash.h"
#include "lib/base/thread.h"

/* Programs choose the names, and any user may run one. */
enum {
	MOST_NAMES = 8192,
	MOST_LINES = 1 << 16,
	CROWDED_SLICE = 4096, /* entries; further ones are not kept apart by process */
};

struct board_line {
	struct board_key {
		const char *name;
		uint32_t source, cpu;
	} key;
	struct path_line line;
};

struct board {
	char run[sizeof((struct run *)0)->uuid];
	struct path_cost costs[PATH_SOURCE_COUNT];
	pthread_mutex_t lock; /* guards the rest */
	struct pool names;
	struct table admitted; /* the hashes of the names */
	struct table lines;
};

struct board *board_new(void)
{
	struct board *board = xcalloc(1, sizeof *board);

	pthread_mutex_init(&board->lock, NULL);
	board->admitted = TABLE_SET_OF(uint32_t);
	board->lines = TABLE_OF(struct board_line);
	return board;
}

void board_free(struct board *board)
{
	if (!board)
		return;
	pool_free(&board->names);
	table_free(&board->admitted);
	table_free(&board->lines);
	free(board);
}

void board_note_cost(struct board *board, struct collector *collector, enum path_source source,
		     struct path_cost cost)
{
	board->costs[source] = cost;
	path_cost_store(collector_edit_run(collector), source, cost);
}

void board_follow_run(struct board *board, struct collector *collector)
{
	HOLD(&board->lock);

	if (!strcmp(board->run, collector->run.uuid))
		return;
	memcpy(board->run, collector->run.uuid, sizeof board->run);
	table_clear(&board->admitted);
	table_clear(&board->lines);
	pool_free(&board->names);
	for (enum path_source source = 0; source < PATH_SOURCE_COUNT; source++)
		if (board->costs[source].cost_ns)
			board_note_cost(board, collector, source, board->costs[source]);
}

static void add_amount(struct path_amount *sum, const struct path_amount *more)
{
	if (more->count && (!sum->count || more->min < sum->min))
		sum->min = more->min;
	sum->max = MAX(sum->max, more->max);
	sum->count += more->count;
	sum->total += more->total;
}

static void add_to_line(struct board *board, struct board_key key, const struct path_line *more)
{
	struct board_line *sum = table_upsert(&board->lines, &key, NULL);

	add_amount(&sum->line.time, &more->time);
	add_amount(&sum->line.bytes, &more->bytes);
	sum->line.discarded += more->discarded;
	sum->line.unfinished += more->unfinished;
}

static bool admit_name(struct board *board, const struct path_delivery *delivery)
{
	const uint32_t hash = hash_bytes(delivery->name, strlen(delivery->name));

	if (delivery->source == PATH_LIBPC && !table_find(&board->admitted, &hash) &&
	    (board->admitted.count >= MOST_NAMES || board->lines.count >= MOST_LINES))
		return false;
	table_intern(&board->admitted, &hash, NULL);
	return true;
}

void board_add(struct board *board, struct collector *collector, struct path_delivery delivery)
{
	struct path_line line = path_line_of(delivery.figures);
	struct tally *slice = collector_slice(collector);
	HOLD(&board->lock);

	if (!admit_name(board, &delivery)) {
		collector_warn(collector,
			       "programs defined too many path counters, so some are left "
			       "out. Profile fewer programs, with --pid or --cgroup");
		return;
	}
	if (delivery.source != PATH_LIBPC) {
		line.unfinished = line.discarded;
		line.discarded = 0;
	}
	const char *name = pool_intern(&board->names, delivery.name);
	const uint32_t pid = slice->paths.count < CROWDED_SLICE ? delivery.pid : TALLY_NONE;
	const uint32_t task = collector_task(
		collector, collector_program(collector, pid, AT_PRESENT), pid, delivery.cpu);

	tally_add_path(slice, (struct tally_path_key){ name, task, delivery.source },
		       delivery.figures);
	add_to_line(board, (struct board_key){ name, delivery.source, delivery.cpu }, &line);
	add_to_line(board, (struct board_key){ name, delivery.source, TALLY_NONE }, &line);
}

void board_print(struct board *board, uint32_t cpu, FILE *out)
{
	HOLD(&board->lock);

	TABLE_EACH(const struct board_line, entry, &board->lines)
		if (entry->key.cpu == cpu &&
		    (entry->line.time.count || entry->line.discarded || entry->line.unfinished))
			path_print_line(out, entry->key.name, &entry->line);
}

void board_zero(struct board *board)
{
	HOLD(&board->lock);

	TABLE_EACH(struct board_line, entry, &board->lines)
		entry->line = (struct path_line){ 0 };
}
