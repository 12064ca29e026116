/*
 * What the store's tests share: a writer in a scratch directory, and a model of what it was given.
 */
#pragma once

#include <ftw.h>
#include <inttypes.h>
#include <sqlite3.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/store/directory.h"
#include "lib/store/move.h"
#include "lib/store/reader.h"
#include "tests/support/unit.h"
#include "tests/tools/describe.h"

#define EVERYTHING                                                                                 \
	(READ_COUNTS | READ_SYMBOLS | READ_STACKS | READ_LOCKS | READ_PATHS | READ_WHOLE_TASKS)
#define MIDNIGHT (1699920000 * SECOND)
#define STORE_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

static struct {
	char *directory, *path;
	struct session_options options;
	struct session_writer *writer;
	struct tally model; /* the sum of every slice, with one run */
	uint64_t seed;
	int64_t now;
	bool timed; /* appended counts are samples and waits, with their milliseconds */
} store;

static struct error err;

static inline int set_up(void **state)
{
	store = (__typeof__(store)){ .options = session_default_options(),
				     .seed = 1,
				     .now = MIDNIGHT };
	store.directory = xasprintf("%s/pcprof-store-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	assert_non_null(mkdtemp(store.directory));
	assert_succeeds(session_directory_create(store.directory, &store.options, &err), err);
	store.path = session_path(store.directory, SESSION_CURRENT);
	tally_init(&store.model);
	VECTOR_PUSH(&store.model.runs, (struct run){ 0 });
	struct run *run = store.model.runs.items;

	run_init(run);
	run->started = MIDNIGHT;
	run->separate = SEPARATE_LIBRARY;
	run_add_event(run, &(struct run_event){ .name = "cycles", .count = 1000 });
	run_add_event(run, &(struct run_event){ .name = "faults", .count = 50, .frequency = true });
	return 0;
}

static inline int remove_entry(const char *path, const struct stat *status, int type,
			       struct FTW *walk)
{
	return remove(path);
}

static inline void remove_directory(void)
{
	nftw(store.directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static inline int tear_down(void **state)
{
	session_writer_close(store.writer, NULL);
	remove_directory();
	tally_free(&store.model);
	free(store.directory);
	free(store.path);
	return 0;
}

static inline void open_writer(void)
{
	store.writer = session_writer_open(store.path, &store.options, &err);
	assert_succeeds(store.writer, err);
	assert_succeeds(session_put_run(store.writer, store.model.runs.items, &err), err);
}

static inline void close_writer(void)
{
	assert_succeeds(session_writer_close(TAKE(store.writer), &err), err);
}

static inline uint32_t below(uint64_t *seed, uint32_t limit)
{
	return (uint32_t)(next_random(seed) % limit);
}

static inline uint32_t random_image(struct tally *tally, uint64_t *seed)
{
	static const char *const paths[] = { "vmlinux", "/bin/a", "/bin/a", "/lib/it's.so",
					     "anon" };
	static const enum image_kind kinds[] = { IMAGE_KERNEL, IMAGE_FILE, IMAGE_FILE, IMAGE_FILE,
						 IMAGE_JIT };
	const uint32_t choice = below(seed, COUNT_OF(paths));

	return tally_add_image(tally, kinds[choice], paths[choice], choice == 2 ? "v2" : "v1");
}

static inline struct tally_frame random_place(struct tally *tally, uint64_t *seed)
{
	struct tally_frame place = { .caller = below(seed, 4) ? TALLY_NONE : TALLY_TRUNCATED };

	for (uint32_t depth = below(seed, 4);; depth--) {
		place.image = random_image(tally, seed);
		place.offset = below(seed, 8) * UINT64_C(0x50);
		if (!below(seed, 16))
			place.offset = UINT64_MAX - place.offset;
		if (!depth)
			return place;
		place.caller = tally_add_frame(tally, place);
	}
}

static inline uint32_t random_task(struct tally *tally, uint64_t *seed)
{
	const uint32_t process = below(seed, 4);

	return tally_add_task(
		tally,
		(struct tally_task){ .executable = process ? random_image(tally, seed) : TALLY_NONE,
				     .tgid = 1000 - process,
				     .tid = process == 1 ? 7 : TALLY_NONE,
				     .cpu = process - 1,
				     .state = process,
				     .thread_birth = process == 1,
				     .thread = process % 2 ? "it's \xff" : NULL,
				     .command_line = process == 2 ? "a -b" : NULL });
}

static inline void add_random_extras(struct tally *tally, uint64_t *seed)
{
	struct tally_lock_key lock = { .site = random_place(tally, seed),
				       .name = "rq",
				       .id = UINT64_MAX };
	const struct tally_path_key path = { "request", random_task(tally, seed), 1 };
	const uint64_t value = below(seed, 1000) + 1;
	struct path_figures figures = { 1, 2,         value,     value,     value,
					1, value * 2, value * 2, value * 2, { 0 } };

	lock.task = path.task;
	lock.type = below(seed, LOCK_TYPE_COUNT);
	figures.histogram[value % PATH_BUCKETS] = figures.histogram[PATH_BUCKETS - 1] = 1;
	tally_add_lock(tally, lock,
		       &(struct lock_figures){ 1, 2, value, value + 1, 5, 6, 7, 8, value + 2 });
	tally_add_path(tally, path, &figures);
	tally_add_loss(tally, &(struct tally_loss){ { 0, value % 2 }, value, 1, 20, 10 });
}

/* A seed gives the same entries in any tally. */
static inline void add_random_entries(struct tally *tally, uint64_t seed, uint32_t counts)
{
	for (uint32_t i = 0; i < counts; i++) {
		struct tally_count_key key = { .leaf = random_place(tally, &seed) };
		const uint64_t samples = below(&seed, 300) + 1;

		key.task = random_task(tally, &seed);
		key.event = (uint16_t)below(&seed, 2);
		key.mode = tally_image(tally, key.leaf.image)->kind == IMAGE_KERNEL;
		tally_add_count(tally, key, samples,
				key.event ? below(&seed, 1 << 30) : samples * 1000);
	}
	if (counts && !below(&seed, 3))
		add_random_extras(tally, &seed);
}

static inline void add_times(struct tally *slice)
{
	for (uint32_t i = 0; i < slice->counts.count; i++) {
		const struct tally_count *count = table_at(&slice->counts, i);
		const bool waits = tally_task(slice, count->key.task)->state != STATE_RUNNING;

		VECTOR_PUSH(&slice->moments,
			    (struct tally_moment){ .time = slice->start + i % 900 * MILLISECOND,
						   .length = waits ? 50 * MILLISECOND : 0,
						   .samples = count->samples,
						   .period = count->period,
						   .count = i });
	}
	slice->timed = true;
}

static inline bool try_to_append(int64_t length, uint32_t counts)
{
	AUTO(tally_free) struct tally slice;
	const uint64_t seed = next_random(&store.seed);

	tally_init(&slice);
	add_random_entries(&slice, seed, counts);
	slice.start = store.now;
	slice.end = store.now + length;
	if (store.timed)
		add_times(&slice);
	if (!session_append(store.writer, &slice, &err))
		return false;
	add_random_entries(&store.model, seed, counts);
	store.now += length;
	return true;
}

static inline void append(uint32_t slices, int64_t length, uint32_t counts)
{
	while (slices--)
		assert_succeeds(try_to_append(length, counts), err);
}

/* Names one more stretch of some image, whether or not it was hit. */
static inline void add_random_symbol(void)
{
	const uint32_t image = random_image(&store.model, &store.seed),
		       slot = below(&store.seed, 4);
	AUTO_FREE char *name = xasprintf("f%u", slot);

	tally_add_symbol(&store.model, image,
			 (struct image_symbol){ slot * UINT64_C(0x90), 0x80, name });
	assert_succeeds(session_add_names(store.writer, &store.model, &err), err);
}

static inline void read_all(const char *path, struct tally *tally)
{
	tally_init(tally);
	assert_succeeds(
		session_read(&path, 1, &(struct session_query){ .parts = EVERYTHING }, tally, &err),
		err);
}

static inline void assert_is_model(const struct tally *tally)
{
	AUTO_FREE char *expected = describe_entries(&store.model);
	AUTO_FREE char *got = describe_entries(tally);

	if (strcmp(got, expected) != 0)
		fail_msg("expected:\n%.600s\ngot:\n%.600s", expected, got);
}

static inline void assert_holds_model(const char *path)
{
	AUTO(tally_free) struct tally tally;

	read_all(path, &tally);
	assert_is_model(&tally);
}

/* A stock connection, as a user's own tools would make. */
static inline sqlite3 *connect_plainly(const char *path)
{
	sqlite3 *db;

	assert_int_equal(sqlite3_open_v2(path, &db, SQLITE_OPEN_READWRITE, NULL), SQLITE_OK);
	return db;
}

static inline int64_t ask_connection(sqlite3 *db, const char *sql)
{
	sqlite3_stmt *statement;

	if (sqlite3_prepare_v2(db, sql, -1, &statement, NULL) ||
	    sqlite3_step(statement) < SQLITE_ROW)
		fail_msg("%s: %s", sql, sqlite3_errmsg(db));
	const int64_t answer = sqlite3_column_int64(statement, 0);

	sqlite3_finalize(statement);
	return answer;
}

static inline int64_t ask(const char *sql)
{
	sqlite3 *db = connect_plainly(store.path);
	const int64_t answer = ask_connection(db, sql);

	sqlite3_close(db);
	return answer;
}

/* Lists the counts in a temporary table, and has SQL compare their sums with the views. */
static inline void assert_views_agree(void)
{
	AUTO(tally_free) struct tally tally;

	read_all(store.path, &tally);
	sqlite3 *db = connect_plainly(store.path);

	ask_connection(db, "PRAGMA temp_store = MEMORY");
	ask_connection(db, "CREATE TEMP TABLE truth (event, app, image, symbol, samples)");
	TABLE_EACH(const struct tally_count, count, &tally.counts) {
		const struct run *run = &tally.runs.items[tally_task(&tally, count->key.task)->run];
		const struct tally_image *image = tally_image(&tally, count->key.leaf.image);
		const struct image_symbol *symbol =
			tally_find_symbol(image, count->key.leaf.offset);
		char *sql = sqlite3_mprintf(
			"INSERT INTO truth VALUES (%Q, %Q, %Q, %Q, %llu)",
			run->events.items[count->key.event].name,
			tally_image(&tally, tally_application(&tally, &count->key, run->separate))
				->key.path,
			image->key.path, symbol ? symbol->name : "(no symbols)",
			(unsigned long long)count->samples);

		ask_connection(db, sql);
		sqlite3_free(sql);
	}
	assert_int_equal(0, ask_connection(db, "WITH s AS (SELECT event, app, image, symbol, "
					       "sum(samples) FROM truth GROUP BY 1, 2, 3, 4),"
					       " i AS (SELECT event, app, image, sum(samples) FROM "
					       "truth GROUP BY 1, 2, 3) SELECT"
					       " (SELECT count(*) FROM (SELECT * FROM s EXCEPT "
					       "SELECT * FROM symbol_samples)) +"
					       " (SELECT count(*) FROM (SELECT * FROM "
					       "symbol_samples EXCEPT SELECT * FROM s)) +"
					       " (SELECT count(*) FROM (SELECT * FROM i EXCEPT "
					       "SELECT * FROM image_samples)) +"
					       " (SELECT count(*) FROM (SELECT * FROM "
					       "image_samples EXCEPT SELECT * FROM i))"));
	assert_true(
		ask_connection(db, "SELECT integrity_check = 'ok' FROM pragma_integrity_check"));
	sqlite3_close(db);
}

/* -1 if there is no such file. */
static inline int64_t size_of(const char *path, const char *suffix)
{
	AUTO_FREE char *name = xasprintf("%s%s", path, suffix);
	struct stat status;

	return stat(name, &status) ? -1 : status.st_size;
}
