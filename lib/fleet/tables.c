/*
 * Every table replaces rows that have the same sorting key, and every read says FINAL, so a request
 * that reaches the server twice counts once. The SQL is what ClickHouse 18 and later have in
 * common.
 */
#include "lib/fleet/tables.h"

#include "lib/base/message.h"
#include "lib/base/text.h"
#include "lib/fleet/wire.h"

#define BATCH "run String, time DateTime, batch UInt64, "
#define TASK "app UInt64, tgid UInt32, tid UInt32, cpu UInt32, "
#define PLACE                                                                                      \
	"truncated UInt8, stack_offsets Array(UInt64), stack_images Array(UInt64), image UInt64, " \
	"image_offset UInt64, "
/* `task` is a hash of the other columns, and stands for them in the sorting key. */
#define DETAILS                                                                                    \
	"task UInt64, state UInt8, process_birth UInt32, thread_birth UInt32, waker_tgid UInt32, " \
	"waker_tid UInt32, thread String, command String, command_line String, waker String"
/* Parallel arrays. Times are milliseconds from the run's start. */
#define MOMENTS                                                                                    \
	"moment_times Array(Int64), moment_lengths Array(UInt64), moment_samples Array(UInt64), "  \
	"moment_periods Array(UInt64)"
#define BY_WEEK(key) "ReplacingMergeTree PARTITION BY toMonday(time)", "run, time, batch" key
#define BY_RUN "cityHash64(run)"

enum {
	FULL_OUTBOX = 8 << 20
};

static const struct definition {
	const char *name, *columns, *engine, *key, *shard;
	const char *added; /* the columns that the first release lacked */
} definitions[FLEET_TABLES] = {
	[FLEET_IMAGES] = { "images",
			   "image UInt64, path String, identity String, kind UInt8, names UInt8, "
			   "file String, segments Array(UInt64), digest UInt64",
			   "ReplacingMergeTree", "image, digest", "intHash64(image)", NULL },
	[FLEET_SYMBOLS] = { "symbols", "image UInt64, start UInt64, size UInt64, name String",
			    "ReplacingMergeTree", "image, start", "intHash64(image)", NULL },
	[FLEET_RUNS] = { "runs",
			 "run String, host String, kernel_release String, machine String, "
			 "cpu_name String, collector String, target String, cpu_mhz UInt32, "
			 "cpu_count UInt32, separate UInt32, stack_depth UInt32, started Int64, "
			 "ended Int64, clean UInt8, live UInt8, event_names Array(String), "
			 "event_descriptions Array(String), "
			 "event_mask_descriptions Array(String), event_counts Array(UInt64), "
			 "event_unit_masks Array(UInt64), event_flags Array(UInt8), "
			 "warnings Array(String), property_keys Array(String), "
			 "property_values Array(String), version UInt64",
			 "ReplacingMergeTree(version)", "run", BY_RUN, NULL },
	[FLEET_COUNTS] = { "counts",
			   BATCH TASK PLACE
			   "event UInt16, mode UInt8, samples UInt64, period UInt64",
			   BY_WEEK(", event, mode, " TASK_COLUMNS ", " PLACE_COLUMNS), BY_RUN,
			   DETAILS ", " MOMENTS },
	[FLEET_LOSSES] = { "losses",
			   BATCH "event UInt16, lost UInt64, throttles UInt64, enabled_ns UInt64, "
				 "running_ns UInt64",
			   BY_WEEK(", event"), BY_RUN, NULL },
	[FLEET_LOCKS] = { "locks",
			  BATCH TASK PLACE
			  "name String, id UInt64, type UInt8, contentions_sampled UInt64, "
			  "contentions UInt64, wait_ns UInt64, max_wait_ns UInt64, "
			  "acquisitions_sampled UInt64, acquisitions UInt64, holds UInt64, "
			  "hold_ns UInt64, max_hold_ns UInt64",
			  BY_WEEK(", name, id, type, " TASK_COLUMNS ", " PLACE_COLUMNS), BY_RUN,
			  DETAILS },
	[FLEET_PATHS] = { "paths",
			  BATCH TASK
			  "name String, source UInt32, measured UInt64, discarded UInt64, "
			  "total_ns UInt64, min_ns UInt64, max_ns UInt64, "
			  "byte_count UInt64, bytes UInt64, min_bytes UInt64, "
			  "max_bytes UInt64, buckets Array(UInt16), "
			  "bucket_counts Array(UInt64)",
			  BY_WEEK(", name, source, " TASK_COLUMNS), BY_RUN, DETAILS },
	[FLEET_BATCHES] = { "batches",
			    BATCH "first_slice UInt64, last_slice UInt64, started Int64, "
				  "ended Int64, entries UInt32, checksum UInt64",
			    BY_WEEK(""), BY_RUN, "timed UInt8" },
};

static bool count_rows(struct server *server, const char *sql, uint64_t *count, struct error *err)
{
	AUTO(buffer_free) struct buffer reply = { 0 };

	if (!server_query(server, sql, NULL, &reply, err))
		return false;
	struct cursor in = cursor_over(reply.bytes, reply.size);

	*count = reply.size ? cursor_u64(&in) : 0;
	return wire_check(&in, err);
}

/* One statement adds all the columns, so a table is never left half upgraded. */
static bool add_columns(struct server *server, const struct definition *table, const char *database,
			const char *name, bool has_key, struct error *err)
{
	AUTO(text_list_free) text_list columns = { 0 };
	AUTO(buffer_free) struct buffer sql = { 0 };
	uint64_t present;

	if (!table->added)
		return true;
	AUTO_FREE char *question =
		xasprintf("SELECT count() FROM system.columns WHERE database = '%s' AND table = "
			  "'%s' AND name = '%.*s'",
			  database, name, (int)strcspn(table->added, " "), table->added);

	if (!count_rows(server, question, &present, err))
		return false;
	text_split(&columns, table->added, ',');
	buffer_printf(&sql, "ALTER TABLE `%s`.%s", database, name);
	VECTOR_EACH(column, &columns)
		buffer_printf(&sql, "%s ADD COLUMN %s", column == columns.items ? "" : ",",
			      *column);
	if (has_key && text_starts_with(table->added, DETAILS))
		buffer_printf(&sql, ", MODIFY ORDER BY (%s, task)", table->key);
	return present || server_define(server, buffer_text(&sql), err);
}

/*
 * A new table is created as the first release created it, and is then upgraded. New and old
 * databases therefore reach the present layout by the same code.
 */
static bool create_table(struct server *server, const struct definition *table,
			 const char *database, const char *cluster, struct error *err)
{
	AUTO_FREE char *name = xasprintf("%s%s", table->name, cluster ? "_local" : "");
	AUTO_FREE char *local =
		xasprintf("CREATE TABLE IF NOT EXISTS `%s`.%s (%s) ENGINE = %s ORDER BY (%s)",
			  database, name, table->columns, table->engine, table->key);

	if (!server_define(server, local, err) ||
	    !add_columns(server, table, database, name, true, err))
		return false;
	if (!cluster)
		return true;
	AUTO_FREE char *spread = xasprintf("CREATE TABLE IF NOT EXISTS `%s`.%s (%s) ENGINE = "
					   "Distributed('%s', '%s', '%s', %s)",
					   database, table->name, table->columns, cluster, database,
					   name, table->shard);

	return server_define(server, spread, err) &&
	       add_columns(server, table, database, table->name, false, err);
}

/* IF NOT EXISTS would silently keep tables of the other kind. */
static bool check_layout(struct server *server, const char *database, const char *cluster,
			 struct error *err)
{
	AUTO_FREE char *misfits =
		xasprintf("SELECT count() FROM system.tables WHERE database = '%s' AND "
			  "name = 'counts' AND engine %s 'Distributed'",
			  database, cluster ? "!=" : "=");
	AUTO_FREE char *members = xasprintf(
		"SELECT count() FROM system.clusters WHERE cluster = '%s'", cluster ? cluster : "");
	uint64_t count;

	if (!count_rows(server, misfits, &count, err))
		return false;
	if (count)
		return fail(err,
			    "the database %s was set up %s --cluster; do the same again, or "
			    "choose another with --database",
			    database, cluster ? "without" : "with");
	if (!cluster)
		return true;
	if (!count_rows(server, members, &count, err))
		return false;
	if (count > 1)
		message_plain("Cluster %s has %llu servers: run the same init on each of them.",
			      cluster, (unsigned long long)count);
	return count || fail(err,
			     "the server knows no cluster %s; define it under <remote_servers> "
			     "in its configuration",
			     cluster);
}

bool tables_create(struct server *server, const char *database, const char *cluster,
		   struct error *err)
{
	AUTO_FREE char *create = xasprintf("CREATE DATABASE IF NOT EXISTS `%s`", database);

	if (!server_define(server, create, err) || !check_layout(server, database, cluster, err))
		return false;
	for (size_t i = 0; i < FLEET_TABLES; i++)
		if (!create_table(server, &definitions[i], database, cluster, err))
			return false;
	return true;
}

/* The columns are named, so that an operator or a later version may add more. */
static char *insert_statement(const struct definition *table)
{
	AUTO(text_list_free) text_list columns = { 0 };
	struct buffer sql = { 0 };

	text_split(&columns, table->columns, ',');
	text_split(&columns, table->added ?: "", ',');
	buffer_printf(&sql, "INSERT INTO %s ", table->name);
	VECTOR_EACH(column, &columns) {
		const char *name = *column + strspn(*column, " ");

		buffer_printf(&sql, "%c%.*s", column == columns.items ? '(' : ',',
			      (int)strcspn(name, " "), name);
	}
	buffer_add_byte(&sql, ')');
	return buffer_take_text(&sql);
}

bool outbox_send(struct outbox *outbox, struct server *server, struct error *err)
{
	for (size_t i = 0; i < FLEET_TABLES; i++) {
		if (!outbox->rows[i].size)
			continue;
		AUTO_FREE char *sql = insert_statement(&definitions[i]);

		if (!server_insert(server, sql, &outbox->rows[i], err))
			return false;
		outbox->rows[i].size = 0;
	}
	return true;
}

bool outbox_send_if_full(struct outbox *outbox, struct server *server, struct error *err)
{
	size_t size = 0;

	for (size_t i = 0; i < FLEET_TABLES; i++)
		size += outbox->rows[i].size;
	return size < FULL_OUTBOX || outbox_send(outbox, server, err);
}

void outbox_free(struct outbox *outbox)
{
	for (size_t i = 0; i < FLEET_TABLES; i++)
		buffer_free(&outbox->rows[i]);
}
