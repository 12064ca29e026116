/* A slice's packed data. Whatever unpacks must be sound, and must pack and unpack to the same. */
#include "lib/store/packing/slice.h"
#include "lib/base/memory.h"
#include "lib/store/reader.h"
#include "tests/fuzz/support/fuzz.h"
#include "tests/tools/describe.h"

#define PARTS (READ_COUNTS | READ_STACKS | READ_LOCKS | READ_PATHS)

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
	for (size_t i = 0; i < EVENTS; i++)
		run_add_event(&run, &(struct run_event){ .name = (char *)paths[i] });
	VECTOR_PUSH(&tally->runs, run);
	for (size_t i = 0; i < IMAGES; i++)
		tally_add_symbol(tally, tally_add_image(tally, IMAGE_FILE, paths[i], ""),
				 (struct image_symbol){ 8, 64, "f" });
}

void write_seeds(void)
{
	AUTO(codec_free) struct codec codec = { 0 };
	AUTO(tally_free) struct tally tally;
	AUTO(buffer_free) struct buffer data = { 0 };
	AUTO_VECTOR number_list images = { 0 };
	struct tally_frame place = { .caller = TALLY_TRUNCATED };

	start_tally(&tally);
	for (uint32_t i = 0; i < 64; i++) {
		const uint32_t task = tally_add_task(
			&tally, (struct tally_task){ 0, i % IMAGES, i % 5, TALLY_NONE, i % 2 });

		place = (struct tally_frame){ i * UINT64_C(9), i % IMAGES,
					      tally_add_frame(&tally, place) };
		tally_add_count(&tally,
				(struct tally_count_key){ place, task, i % EVENTS, MODE_USER },
				i + 1, 1000);
		tally_add_loss(&tally, &(struct tally_loss){ .lost = i });
		tally_add_lock(&tally,
			       (struct tally_lock_key){ place, "lock", i, task, LOCK_MUTEX },
			       &(struct lock_figures){ .contentions = i });
		tally_add_path(
			&tally, (struct tally_path_key){ "path", task, 0 },
			&(struct path_figures){ .count = 2, .histogram = { [3] = 1, [255] = 1 } });
		if (!(i & (i + 1)) &&
		    slice_pack(&codec, &tally, NULL, EVENTS, &images, &data, NULL))
			add_seed(data.bytes, data.size);
	}
}

static void check_round_trip(struct codec *codec, const struct tally *tally)
{
	AUTO(tally_free) struct tally again;
	AUTO(buffer_free) struct buffer data = { 0 };
	AUTO_VECTOR number_list images = { 0 };

	start_tally(&again);
	if (!slice_pack(codec, tally, NULL, EVENTS, &images, &data, NULL) ||
	    slice_unpack(codec, cursor_over(data.bytes, data.size),
			 &(struct slice_target){ &again, 0, { .parts = PARTS }, &images }) !=
		    UNPACK_DONE)
		abort();
	AUTO_FREE char *before = describe_entries(tally);
	AUTO_FREE char *after = describe_entries(&again);

	if (strcmp(before, after) != 0)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const uint32_t readings[] = { PARTS, READ_COUNTS | READ_FOLDED };
	static struct codec codec;
	const number_list images = { (uint32_t[IMAGES]){ 0, 1, 2 }, IMAGES, IMAGES };

	for (size_t i = 0; i < COUNT_OF(readings); i++) {
		AUTO(tally_free) struct tally tally;

		start_tally(&tally);
		slice_unpack(
			&codec, cursor_over(data, size),
			&(struct slice_target){ &tally, 0, { .parts = readings[i] }, &images });
		check_round_trip(&codec, &tally);
	}
	return 0;
}
