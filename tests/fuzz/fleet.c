/* A fleet server's replies. The first byte chooses the table. */
#include "lib/fleet/records.h"
#include "lib/fleet/wire.h"
#include "lib/store/packing/slice.h"
#include "tests/fuzz/support/fuzz.h"

#define UUID "u"

/* The right number of zeroes is a valid row of any table. */
void write_seeds(void)
{
	for (enum fleet_table table = FLEET_RUNS; table <= FLEET_PATHS; table++) {
		for (size_t zeroes = 30; zeroes < 200; zeroes++) {
			AUTO(buffer_free) struct buffer seed = { 0 };

			buffer_add_byte(&seed, table);
			wire_put_text(&seed, UUID);
			memset(buffer_extend(&seed, zeroes), 0, zeroes);
			add_seed(seed.bytes, seed.size);
		}
	}
}

static void decode_entries(enum fleet_table table, struct cursor reply)
{
	struct entries_request request = { .runs = run_set_empty(),
					   .with_times = true,
					   .intervals = TABLE_OF(struct interval) };
	struct interval *interval =
		table_upsert(&request.intervals, &(struct interval_key){ 0 }, NULL);
	AUTO(codec_free) struct codec codec = { 0 };
	AUTO(packed_slice_free) struct packed_slice packed = { 0 };
	const struct run run = { .events.count = 1 };

	tally_init(&interval->tally);
	interval->timed = interval->tally.timed = true;
	run_set_add(&request.runs, &(struct run){ .uuid = UUID }, 0);
	if (entries_decode(table, reply, &request, NULL))
		slice_pack(&codec, &interval->tally, NULL, &run, &packed, NULL);
	tally_free(&interval->tally);
	table_free(&request.intervals);
	run_set_free(&request.runs);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor reply = cursor_over(data, size);
	const uint8_t table = cursor_u8(&reply);
	AUTO(tally_free) struct tally tally;

	tally_init(&tally);
	if (table >= FLEET_COUNTS && table <= FLEET_PATHS)
		decode_entries(table, reply);
	else
		runs_decode(reply, &tally, NULL);
	return 0;
}
