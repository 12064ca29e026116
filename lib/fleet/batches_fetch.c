#include "lib/fleet/records.h"
#include "lib/fleet/wire.h"

bool batches_fetch(struct server *server, const struct run_set *runs, const char *condition,
		   batch_list *batches, struct error *err)
{
	AUTO_FREE char *sql = xasprintf("SELECT run, batch, first_slice, last_slice, started, "
					"ended, entries, checksum, timed "
					"FROM batches WHERE run IN wanted_runs AND %s",
					condition);
	AUTO(buffer_free) struct buffer reply = { 0 };

	if (!server_query(server, sql,
			  (const struct attachment[]){ RUN_SET_ATTACHMENT(runs), { 0 } }, &reply,
			  err))
		return false;
	struct cursor in = cursor_over(reply.bytes, reply.size);

	while (in.left) {
		struct batch batch = { .range.run = run_set_read(runs, &in) };

		batch.id = cursor_u64(&in);
		batch.range.first = cursor_u64(&in);
		batch.range.last = cursor_u64(&in);
		batch.range.start = wire_time(&in);
		batch.range.end = wire_time(&in);
		batch.entries = cursor_u32(&in);
		batch.checksum = cursor_u64(&in);
		batch.timed = cursor_u8(&in);
		VECTOR_PUSH(batches, batch);
	}
	batches_keep_valid(batches);
	return wire_check(&in, err);
}
