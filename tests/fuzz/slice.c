/*
 * A slice's packed data, after its length and before its details. Whatever unpacks must be sound,
 * and must pack and unpack to the same.
 */
#include "lib/store/packing/slice.h"
#include "lib/base/memory.h"
#include "lib/store/reader.h"
#include "tests/fuzz/support/fuzz.h"
#include "tests/tools/describe.h"

#define PARTS (READ_COUNTS | READ_STACKS | READ_LOCKS | READ_PATHS | READ_DETAILS)

enum {
	IMAGES = 3,
	EVENTS = 2
};

static void start_tally(struct tally *tally)
{
	static const char *const paths[IMAGES] = { "a", "b", "c" };
	struct run run;

	tally_init(tally);
	run_init(&run);
	run.started = 0;
	run.separate = SEPARATE_THREAD;
	for (size_t i = 0; i < EVENTS; i++)
		run_add_event(&run, &(struct run_event){ .name = (char *)paths[i] });
	VECTOR_PUSH(&tally->runs, run);
	for (size_t i = 0; i < IMAGES; i++)
		tally_add_symbol(
			tally, tally_add_image(tally, i ? IMAGE_FILE : IMAGE_SOURCE, paths[i], ""),
			(struct image_symbol){ 8, 64, "f" });
}

/* The details come back without their checksum, as the unpacker takes them. */
static struct cursor pack(struct codec *codec, const struct tally *tally,
			  struct packed_slice *packed)
{
	if (!slice_pack(codec, tally, NULL, tally->runs.items, packed, NULL))
		abort();
	struct cursor details = cursor_over(packed->details.bytes, packed->details.size);

	if (details.left && !packed_unseal(&details))
		abort();
	return details;
}

static void add_slice_seed(const struct tally *tally)
{
	AUTO(codec_free) struct codec codec = { 0 };
	AUTO(packed_slice_free) struct packed_slice packed = { 0 };
	AUTO(buffer_free) struct buffer seed = { 0 };
	const struct cursor details = pack(&codec, tally, &packed);

	buffer_add_varint(&seed, packed.data.size);
	buffer_add(&seed, packed.data.bytes, packed.data.size);
	buffer_add(&seed, details.at, details.left);
	add_seed(seed.bytes, seed.size);
}

void write_seeds(void)
{
	AUTO(tally_free) struct tally tally;
	struct tally_frame place = { .caller = TALLY_TRUNCATED };

	start_tally(&tally);
	for (uint32_t i = 0; i < 64; i++) {
		const uint32_t task =
			tally_add_task(&tally, (struct tally_task){ .executable = i % IMAGES,
								    .tgid = i % 5,
								    .tid = TALLY_NONE,
								    .cpu = i % 2,
								    .state = i % TASK_STATES,
								    .thread = i % 3 ? "t" : NULL,
								    .command_line = "a b" });

		place = (struct tally_frame){ i * UINT64_C(9), i % IMAGES,
					      tally_add_frame(&tally, place) };
		tally_add_count(&tally,
				(struct tally_count_key){ place, task, i % EVENTS, MODE_USER },
				i + 1, 1000);
		tally_add_wait(&tally, (struct tally_count_key){ place, task, 0, MODE_USER },
			       (struct tally_moment){ .time = i * INT64_C(700000),
						      .length = i % 2 * INT64_C(9000000),
						      .samples = 1,
						      .period = i });
		tally_add_loss(&tally, &(struct tally_loss){ .lost = i });
		tally_add_lock(&tally,
			       (struct tally_lock_key){ place, "lock", i, task, LOCK_MUTEX },
			       &(struct lock_figures){ .contentions = i });
		tally_add_path(
			&tally, (struct tally_path_key){ "path", task, 0 },
			&(struct path_figures){ .count = 2, .histogram = { [3] = 1, [255] = 1 } });
		if (!(i & (i + 1)))
			add_slice_seed(&tally);
	}
}

static enum unpack_result unpack(struct tally *tally, struct cursor data, struct cursor details,
				 const number_list *images, struct slice_filter filter)
{
	static struct codec codec;

	start_tally(tally);
	return slice_unpack(&codec, data,
			    &(struct slice_target){ .tally = tally,
						    .filter = filter,
						    .images = images,
						    .end = 1 << 30,
						    .details = details });
}

/*
 * Packing puts times on the run's grid, so only the second round trip must change nothing at all.
 */
static void check_round_trip(const struct tally *tally, bool exactly)
{
	static struct codec codec;
	AUTO(tally_free) struct tally again;
	AUTO(packed_slice_free) struct packed_slice packed = { 0 };
	const struct cursor details = pack(&codec, tally, &packed);

	if (unpack(&again, cursor_over(packed.data.bytes, packed.data.size), details,
		   &packed.images, (struct slice_filter){ .parts = PARTS }) != UNPACK_DONE)
		abort();
	AUTO_FREE char *before = describe_entries(tally);
	AUTO_FREE char *after = describe_entries(&again);

	if ((exactly || !tally->timed) && strcmp(before, after) != 0)
		abort();
	if (!exactly)
		check_round_trip(&again, true);
}

/* Sums that wrap round cannot be divided again. */
static bool is_modest(const struct tally *tally)
{
	VECTOR_EACH(moment, &tally->moments)
		if (moment->samples > UINT32_MAX || moment->period > UINT32_MAX ||
		    (!moment->samples && !moment->period))
			return false;
	return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct slice_filter filters[] = {
		{ .parts = PARTS },
		{ .parts = READ_COUNTS | READ_BY_IMAGE },
		{ .parts = READ_COUNTS | READ_FOLDED | READ_TIMES,
		  .cut = true,
		  .since = 5000000,
		  .until = 20000000 },
	};
	const number_list images = { (uint32_t[IMAGES]){ 0, 1, 2 }, IMAGES, IMAGES };
	struct cursor details = cursor_over(data, size);
	const struct cursor sums = cursor_part(&details, cursor_varint(&details));

	for (size_t i = 0; i < COUNT_OF(filters); i++) {
		AUTO(tally_free) struct tally tally;

		unpack(&tally, sums, details, &images, filters[i]);
		if (is_modest(&tally))
			check_round_trip(&tally, false);
	}
	return 0;
}
