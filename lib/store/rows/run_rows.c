#include <stdio.h>

#include "lib/store/rows/rows.h"

static void put_details(struct database *db, int64_t id, const struct run *run)
{
	VECTOR_EACH(event, &run->events)
		SQL_RUN(db, "REPLACE INTO event VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", SQL_INT(id),
			SQL_INT(event - run->events.items), SQL_TEXT(event->name),
			SQL_TEXT(event->description), SQL_TEXT(event->mask_description),
			SQL_INT(event->count), SQL_INT(event->unit_mask), SQL_INT(event->kernel),
			SQL_INT(event->user), SQL_INT(event->frequency));
	VECTOR_EACH(warning, &run->warnings)
		SQL_RUN(db, "REPLACE INTO warning VALUES (?, ?, ?)", SQL_INT(id),
			SQL_INT(warning - run->warnings.items), SQL_TEXT(*warning));
	VECTOR_EACH(property, &run->properties)
		SQL_RUN(db, "REPLACE INTO property VALUES (?, ?, ?)", SQL_INT(id),
			SQL_TEXT(property->key), SQL_TEXT(property->value));
}

int64_t run_rows_put(struct database *db, const struct run *run)
{
	if (run->events.count > SESSION_MOST_EVENTS ||
	    run->properties.count > SESSION_MOST_PROPERTIES || run->cpu_count > SESSION_MOST_CPUS)
		database_fail(db, "a run may have at most %d events, %d properties and %d CPUs",
			      SESSION_MOST_EVENTS, SESSION_MOST_PROPERTIES, SESSION_MOST_CPUS);
	SQL_RUN(db, "INSERT OR IGNORE INTO run (uuid) VALUES (?)", SQL_TEXT(run->uuid));
	const int64_t id =
		SQL_INTEGER(db, "SELECT id FROM run WHERE uuid = ?", SQL_TEXT(run->uuid));

	/* Once there are slices, they say when the run ended. */
	SQL_RUN(db,
		"UPDATE run SET host = ?, kernel_release = ?, machine = ?, cpu_name = ?,"
		" cpu_mhz = ?, cpu_count = ?, collector = ?, target = ?, separate = ?,"
		" stack_depth = ?, started = ?, ended = CASE WHEN sequence THEN ended ELSE ? END,"
		" clean = ? WHERE id = ?",
		SQL_TEXT(run->host), SQL_TEXT(run->kernel_release), SQL_TEXT(run->machine),
		SQL_TEXT(run->cpu_name), SQL_INT(run->cpu_mhz), SQL_INT(run->cpu_count),
		SQL_TEXT(run->collector), SQL_TEXT(run->target), SQL_INT(run->separate),
		SQL_INT(run->stack_depth), SQL_INT(session_clamp_time(run->started)),
		SQL_INT(session_clamp_time(run->ended)), SQL_INT(run->clean), SQL_INT(id));
	put_details(db, id, run);
	return id;
}

int64_t run_rows_sequence(struct database *db, const char *uuid)
{
	return SQL_INTEGER(db, "SELECT sequence FROM run WHERE uuid = ?", SQL_TEXT(uuid));
}

static void get_events(struct database *db, int64_t id, struct run *run)
{
	SQL_EACH(row, db,
		 "SELECT number, name, description, mask_description, count, unit_mask, kernel,"
		 " user, frequency FROM event WHERE run = ? ORDER BY number",
		 SQL_INT(id)) {
		struct run_event event;

		if ((size_t)row_bounded(&row, SESSION_MOST_EVENTS - 1) != run->events.count)
			database_damaged(db, "an event is missing");
		event.name = xstrdup(row_text(&row));
		event.description = xstrdup(row_text(&row));
		event.mask_description = xstrdup(row_text(&row));
		event.count = (uint64_t)row_integer(&row);
		event.unit_mask = (uint64_t)row_integer(&row);
		event.kernel = row_integer(&row);
		event.user = row_integer(&row);
		event.frequency = row_integer(&row);
		VECTOR_PUSH(&run->events, event);
	}
}

static void get_remarks(struct database *db, int64_t id, struct run *run)
{
	SQL_EACH(row, db, "SELECT text FROM warning WHERE run = ? ORDER BY number", SQL_INT(id))
		run_add_warning(run, row_text(&row));
	SQL_EACH(row, db, "SELECT key, value FROM property WHERE run = ?", SQL_INT(id)) {
		struct run_property property;

		property.key = xstrdup(row_text(&row));
		property.value = xstrdup(row_text(&row));
		VECTOR_PUSH(&run->properties, property);
		if (run->properties.count > SESSION_MOST_PROPERTIES)
			database_damaged(db, "a run has too many properties");
	}
}

void run_rows_get(struct database *db, int64_t id, struct run *run)
{
	SQL_EACH(row, db,
		 "SELECT uuid, host, kernel_release, machine, cpu_name, collector, target, cpu_mhz,"
		 " cpu_count, separate, stack_depth, started, ended, clean FROM run WHERE id = ?",
		 SQL_INT(id)) {
		char **const texts[] = { &run->host,     &run->kernel_release, &run->machine,
					 &run->cpu_name, &run->collector,      &run->target };

		snprintf(run->uuid, sizeof run->uuid, "%s", row_text(&row));
		for (size_t i = 0; i < COUNT_OF(texts); i++)
			run_set_text(texts[i], row_text(&row));
		run->cpu_mhz = (uint32_t)row_bounded(&row, UINT32_MAX);
		run->cpu_count = (uint32_t)row_bounded(&row, SESSION_MOST_CPUS);
		run->separate = (uint32_t)row_bounded(&row, UINT32_MAX);
		run->stack_depth = (uint32_t)row_bounded(&row, UINT32_MAX);
		run->started = row_bounded(&row, SESSION_LATEST_TIME);
		run->ended = row_bounded(&row, SESSION_LATEST_TIME);
		run->clean = row_integer(&row);
	}
	if (!run->host)
		database_damaged(db, "a run is missing");
	get_events(db, id, run);
	get_remarks(db, id, run);
}

void notice_put(struct database *db, const char *topic, const char *text)
{
	SQL_RUN(db, "REPLACE INTO notice VALUES (?, ?)", SQL_TEXT(topic), SQL_TEXT(text));
}
