/* Sessions that are damaged, in use, removed, or on a full disk. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/wait.h>

#include "lib/base/file.h"
#include "lib/store/file/session_file.h"
#include "tests/support/store_fixture.h"

static bool is_readable(void)
{
	AUTO(tally_free) struct tally tally;

	tally_init(&tally);
	if (!session_read((const char *const *)&store.path, 1,
			  &(struct session_query){ .parts = READ_EVERYTHING }, &tally, &err))
		return false;
	free(describe_entries(&tally));
	return true;
}

static void write_file(const char *path, const void *bytes, size_t size)
{
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	assert_succeeds(file_write_all(fd, bytes, size, &err), err);
	assert_int_equal(ftruncate(fd, (off_t)size), 0);
}

static void make_sound_session(struct buffer *bytes)
{
	store.timed = true;
	open_writer();
	append(4, SECOND, 30);
	add_random_symbol();
	close_writer();
	assert_succeeds(file_read(store.path, SIZE_MAX - 1, bytes, &err), err);
}

static void altered_sessions_are_refused_with_the_reason(void **state)
{
	static const struct {
		const char *sql, *reason;
	} cases[] = {
		{ "PRAGMA user_version = 3", "install a newer pcprof" },
		{ "PRAGMA application_id = 0", "not a pcprof session" },
		{ "DROP TABLE slice; CREATE VIEW slice AS WITH RECURSIVE n(id) AS (SELECT 1 UNION "
		  "ALL SELECT id FROM n) SELECT * FROM n",
		  "table is missing" },
		{ "DELETE FROM run", "a slice has no run" },
		{ "DELETE FROM event WHERE number = 0", "an event is missing" },
		{ "DELETE FROM event WHERE number = 1", "malformed" },
		{ "DELETE FROM image", "an image is missing" },
		{ "DELETE FROM slice_data", "missing" },
		{ "UPDATE image SET kind = 99", "\"kind\" is out of range" },
		{ "UPDATE slice SET started = -1", "\"started\" is out of range" },
		{ "UPDATE slice SET ended = 5", "ends before it begins" },
		{ "UPDATE slice SET last = last + 1", "partly overlaps" },
		{ "UPDATE run SET cpu_count = 1000000", "out of range" },
	};
	AUTO(buffer_free) struct buffer sound = { 0 };

	make_sound_session(&sound);
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		write_file(store.path, sound.bytes, sound.size);
		sqlite3 *db = connect_plainly(store.path);

		ask_connection(db, "PRAGMA synchronous = OFF");
		assert_int_equal(sqlite3_exec(db, cases[i].sql, NULL, NULL, NULL), SQLITE_OK);
		sqlite3_close(db);
		if (is_readable())
			fail_msg("still readable after %s", cases[i].sql);
		assert_contains(err.message, cases[i].reason);
		assert_contains(err.message, store.path);
	}
}

static void random_damage_never_gets_past_the_reader(void **state)
{
	AUTO(buffer_free) struct buffer sound = { 0 };
	int refused = 0;

	make_sound_session(&sound);
	for (int round = 0; round < 300; round++) {
		AUTO_FREE uint8_t *bytes = xmemdup(sound.bytes, sound.size);

		for (int i = 0; i < 20; i++)
			bytes[below(&store.seed, (uint32_t)sound.size)] =
				(uint8_t)next_random(&store.seed);
		write_file(store.path, bytes,
			   round % 10 ? sound.size : below(&store.seed, (uint32_t)sound.size));
		if (is_readable())
			continue;
		assert_contains(err.message, store.path);
		refused++;
	}
	assert_true(refused > 100);
}

static void a_writer_leaves_a_strangers_file_alone(void **state)
{
	static const char letter[] =
		"Dear reader, this is no database at all, however long it may be.";

	write_file(store.path, letter, sizeof letter);
	assert_null(session_writer_open(store.path, &store.options, &err));
	assert_contains(err.message, "not a pcprof session");
	assert_int_equal(size_of(store.path, ""), sizeof letter);
	assert_int_equal(size_of(store.path, "-wal"), -1);
}

static void a_fifo_does_not_hang_the_reader(void **state)
{
	AUTO_FREE char *log = xasprintf("%s-wal", store.path);

	assert_int_equal(mkfifo(store.path, 0600), 0);
	assert_false(is_readable());
	assert_int_equal(unlink(store.path), 0);
	open_writer();
	close_writer();
	assert_int_equal(mkfifo(log, 0600), 0);
	assert_false(is_readable());
	assert_contains(err.message, "not a regular file");
}

static void planted_links_are_not_followed(void **state)
{
	static const char *const suffixes[] = { "", "-wal", "-shm", "-journal" };
	AUTO_FREE char *victim = xasprintf("%s/victim", store.directory);

	write_file(victim, "x", 1);
	for (size_t i = 0; i < 2 * COUNT_OF(suffixes) - 1; i++) {
		AUTO_FREE char *name = xasprintf("%s%s", store.path, suffixes[i / 2]);

		open_writer();
		close_writer();
		unlink(name);
		assert_int_equal((i % 2 ? link : symlink)(victim, name), 0);
		assert_null(session_writer_open(store.path, &store.options, &err));
		assert_contains(err.message, "remove it");
		assert_succeeds(session_remove(store.path, &err), err);
		assert_int_equal(size_of(victim, ""), 1);
	}
}

static void a_link_in_place_of_samples_is_not_followed(void **state)
{
	AUTO_FREE char *samples = xasprintf("%s/samples", store.directory);

	assert_int_equal(rmdir(samples), 0);
	assert_int_equal(symlink(".", samples), 0);
	assert_false(session_directory_create(store.directory, &store.options, &err));
	assert_null(session_writer_open(store.path, &store.options, &err));
	assert_contains(err.message, "symbolic link");
	assert_false(session_remove(store.path, &err));
	assert_int_equal(size_of(store.path, ""), -1);
}

static void a_session_being_written_is_protected(void **state)
{
	AUTO_FREE char *other = session_path(store.directory, "other");

	open_writer();
	write_file(other, "x", 1);
	assert_null(session_writer_open(store.path, &store.options, &err));
	assert_int_equal(err.code, EBUSY);
	assert_false(session_remove(store.path, &err));
	assert_false(session_move(store.path, other, true, &err));
	assert_false(session_move(other, store.path, true, &err));
	append(1, SECOND, 3);
	close_writer();
	assert_false(session_move(store.path, other, false, &err));
	assert_int_equal(err.code, EEXIST);
	assert_holds_model(store.path);
}

static void a_removed_session_is_noticed_and_its_successor_is_safe(void **state)
{
	open_writer();
	remove_directory();
	assert_false(try_to_append(SECOND, 3));
	assert_int_equal(err.code, ENOENT);
	assert_contains(err.message, "was removed");
	struct session_writer *old = store.writer;

	assert_succeeds(session_directory_create(store.directory, &store.options, &err), err);
	open_writer();
	append(1, SECOND, 3);
	assert_false(session_writer_close(old, &err));
	append(1, SECOND, 3);
	assert_holds_model(store.path);
}

static sqlite3 *hold_snapshot(void)
{
	sqlite3 *reader = connect_plainly(store.path);

	ask_connection(reader, "BEGIN");
	ask_connection(reader, "SELECT count(*) FROM slice");
	return reader;
}

static void an_open_reader_stalls_nothing_and_loses_nothing(void **state)
{
	AUTO_FREE char *saved = session_path(store.directory, "saved");

	open_writer();
	append(3, SECOND, 10);
	sqlite3 *reader = hold_snapshot();

	append(200, SECOND, 10);
	close_writer();
	assert_true(size_of(store.path, "-wal") > 0);
	assert_succeeds(session_move(store.path, saved, false, &err), err);
	assert_holds_model(saved);
	assert_int_equal(size_of(saved, "-wal"), -1);
	assert_int_equal(size_of(store.path, "-wal"), -1);
	open_writer();
	assert_int_equal(ask_connection(reader, "SELECT count(*) FROM slice"), 3);
	sqlite3_close(reader);
	append(1, SECOND, 0);
	close_writer();
	assert_int_equal(ask("SELECT count(*) FROM slice"), 1);
}

static void assert_is_whole_and_single(void)
{
	static const char *const sides[] = { "-wal", "-shm", "-annex", "-annex-wal", "-annex-shm" };

	for (size_t i = 0; i < COUNT_OF(sides); i++)
		assert_int_equal(size_of(store.path, sides[i]), -1);
	assert_holds_model(store.path);
	assert_views_agree();
}

static bool is_live(void)
{
	AUTO(tally_free) struct tally tally;

	read_all(store.path, &tally);
	return tally.runs.count == 1 && tally.runs.items->live;
}

static void a_reader_of_a_closed_session_delays_nothing(void **state)
{
	open_writer();
	append(3, SECOND, 10);
	close_writer();
	sqlite3 *reader = hold_snapshot();

	open_writer();
	append(20, SECOND, 10);
	assert_true(is_live());
	assert_int_equal(ask("SELECT count(*) FROM slice"), 23);
	assert_int_equal(ask_connection(reader, "SELECT count(*) FROM slice"), 3);
	assert_null(session_writer_open(store.path, &store.options, &err));
	/* A reader that goes on with the old file must not take the new one's log with it. */
	ask_connection(reader, "COMMIT");
	sqlite3_exec(reader, "SELECT count(*) FROM slice", NULL, NULL, NULL);
	sqlite3_close(reader);
	append(2, SECOND, 10);
	close_writer();
	assert_is_whole_and_single();
}

static uint64_t samples_in(const struct tally *tally)
{
	uint64_t samples = 0;

	TABLE_EACH(const struct tally_count, count, &tally->counts)
		samples += count->samples;
	return samples;
}

static void assert_says_how_much_is_missing(void)
{
	AUTO(tally_free) struct tally tally;

	read_all(store.path, &tally);
	const uint64_t missing = samples_in(&store.model) - samples_in(&tally);
	AUTO_FREE char *text = xasprintf("left out: %" PRIu64 " samples, from 1.0 s", missing);

	assert_true(missing > 0);
	assert_int_equal(tally.runs.items->warnings.count, 1);
	assert_contains(tally.runs.items->warnings.items[0], text);
}

static void every_flipped_bit_in_a_slice_is_noticed(void **state)
{
	static const char *const columns[] = { "images", "data" };

	store.timed = true;
	open_writer();
	append(3, SECOND, 8);
	close_writer();
	sqlite3 *db = connect_plainly(store.path);

	ask_connection(db, "PRAGMA synchronous = OFF");
	for (int round = 0; round < 120; round++) {
		sqlite3_blob *blob;
		uint8_t byte;
		const uint8_t bit = (uint8_t)(1 << below(&store.seed, 8));
		const uint32_t place = below(&store.seed, 1 << 20);

		for (int flip = 0; flip < 2; flip++) {
			assert_int_equal(sqlite3_blob_open(db, "main", "slice_data",
							   columns[round % 8 != 0], 2, 1, &blob),
					 0);
			const int at = (int)place % sqlite3_blob_bytes(blob);

			sqlite3_blob_read(blob, &byte, 1, at);
			byte ^= bit;
			sqlite3_blob_write(blob, &byte, 1, at);
			assert_int_equal(sqlite3_blob_close(blob), 0);
			if (!flip)
				assert_says_how_much_is_missing();
		}
	}
	sqlite3_close(db);
	assert_holds_model(store.path);
}

static void damage_is_still_told_of_after_merging(void **state)
{
	open_writer();
	append(3, SECOND, 8);
	close_writer();
	ask("UPDATE slice_data SET data = substr(data, 1, 20) WHERE id = 2");
	ask("UPDATE image_total SET unnamed_offsets = substr(unnamed_offsets, 2)");
	open_writer();
	append(20, 100 * SECOND, 8);
	close_writer();
	assert_int_equal(ask("SELECT count(*) FROM slice WHERE first = 2"), 0);
	assert_says_how_much_is_missing();
	assert_int_equal(ask("SELECT sum(samples) FROM symbol_samples"), samples_in(&store.model));
}

static _Noreturn void renew_repeatedly(void)
{
	struct run *run = store.model.runs.items;

	for (int round = 0; round < 60; round++) {
		AUTO_FREE char *saved = round % 2 ? xasprintf("%s.%d", store.path, round) : NULL;

		run_renew_uuid(run);
		run->clean = false;
		open_writer();
		append(1, SECOND, 3);
		run->clean = true;
		assert_succeeds(session_put_run(store.writer, run, &err), err);
		close_writer();
		assert_succeeds(session_renew(store.path, saved, &store.options, &err), err);
	}
	_exit(0);
}

static void a_reader_during_a_save_or_reset_finds_a_sound_session(void **state)
{
	int status;

	assert_true(
		session_writer_close(session_writer_open(store.path, &store.options, &err), &err));
	const pid_t child = fork();

	if (!child)
		renew_repeatedly();
	while (!waitpid(child, &status, WNOHANG)) {
		AUTO(tally_free) struct tally tally;

		read_all(store.path, &tally);
		VECTOR_EACH(run, &tally.runs)
			assert_true(run->clean || run->live);
	}
	assert_int_equal(status, 0);
}

static void a_new_session_does_not_change_under_its_reader(void **state)
{
	struct snapshot snapshot;

	open_writer();
	close_writer();
	assert_succeeds(session_renew(store.path, NULL, &store.options, &err), err);
	assert_succeeds(session_file_read(store.path, &snapshot, &err), err);
	AUTO_PTR(database) struct database *db = snapshot.db;

	open_writer();
	append(1, SECOND, 10);
	close_writer();
	assert_int_equal(SQL_INTEGER(db, "SELECT count(*) FROM slice"), 0);
	assert_false(db->failed);
}

static void a_damaged_annex_is_named_and_can_be_set_aside(void **state)
{
	AUTO_FREE char *annex = xasprintf("%s-annex", store.path);
	AUTO_FREE char *saved = session_path(store.directory, "saved");

	open_writer();
	close_writer();
	write_file(annex, "no session", strlen("no session"));
	assert_false(is_readable());
	assert_contains(err.message, annex);
	assert_null(session_writer_open(store.path, &store.options, &err));
	assert_contains(err.message, annex);
	assert_succeeds(session_move(store.path, saved, false, &err), err);
	assert_int_equal(size_of(saved, "-annex"), strlen("no session"));
	assert_succeeds(session_remove(saved, &err), err);
	assert_int_equal(size_of(saved, "-annex"), -1);
	open_writer();
}

/* Leaves a closed session, and returns the path of another that has one slice. */
static char *make_two_sessions(void)
{
	char *other = session_path(store.directory, "other");

	open_writer();
	append(1, SECOND, 10);
	close_writer();
	assert_succeeds(session_move(store.path, other, false, &err), err);
	open_writer();
	close_writer();
	return other;
}

static void assert_annex_is_not_taken_in(const char *reason)
{
	AUTO_FREE char *saved = session_path(store.directory, "saved");

	assert_false(is_readable());
	assert_contains(err.message, reason);
	assert_false(session_copy(store.path, saved, &store.options, &err));
	assert_contains(err.message, reason);
	assert_null(session_writer_open(store.path, &store.options, &err));
	assert_contains(err.message, reason);
	assert_succeeds(session_move(store.path, saved, false, &err), err);
	assert_int_equal(rename(saved, store.path), 0);
	assert_int_equal(ask("SELECT count(*) FROM slice"), 0);
}

static void a_link_in_place_of_the_annex_is_not_followed(void **state)
{
	AUTO_FREE char *annex = xasprintf("%s-annex", store.path);
	AUTO_FREE char *other = make_two_sessions();

	assert_int_equal(symlink(other, annex), 0);
	assert_annex_is_not_taken_in("not a regular file");
}

static void another_users_annex_is_not_taken_in(void **state)
{
	AUTO_FREE char *annex = xasprintf("%s-annex", store.path);
	AUTO_FREE char *other = make_two_sessions();

	if (chown(other, geteuid() + 1, SESSION_NO_GROUP))
		skip();
	assert_int_equal(rename(other, annex), 0);
	assert_annex_is_not_taken_in("another owner");
}

static void a_reader_cannot_push_the_log_past_the_limit(void **state)
{
	store.options.max_size = 1 << 20;
	open_writer();
	sqlite3 *reader = hold_snapshot();

	for (int i = 0; i < 1000 && try_to_append(SECOND, 10);)
		i++;
	assert_contains(err.message, "a program that is reading it");
	assert_true(size_of(store.path, "") + size_of(store.path, "-wal") < 1 << 20);
	sqlite3_close(reader);
	append(1, SECOND, 10);
	assert_holds_model(store.path);
}

static void assert_times_add_up(void)
{
	AUTO(tally_free) struct tally tally;
	uint64_t samples = 0, fine_waits = 0;

	tally_init(&tally);
	assert_succeeds(session_read((const char *const *)&store.path, 1,
				     &(struct session_query){ .parts = READ_EVERYTHING }, &tally,
				     &err),
			err);
	VECTOR_EACH(moment, &tally.moments) {
		samples += moment->samples;
		fine_waits += !moment->coarse && moment->length == 50 * MILLISECOND;
	}
	assert_int_equal(samples, samples_in(&tally));
	assert_true(fine_waits > 0);
	assert_int_equal(tally.runs.items->warnings.count, 0);
}

/* The child tells the parent of each slice that it has committed. */
static _Noreturn void append_until_killed(int reports)
{
	store.writer = session_writer_open(store.path, &store.options, &err);
	if (store.writer && session_put_run(store.writer, store.model.runs.items, &err))
		while (try_to_append(100 * SECOND, 5) && write(reports, "", 1) == 1)
			continue;
	_exit(1);
}

static void a_killed_writer_loses_nothing_that_it_committed(void **state)
{
	int64_t committed = 0;

	store.timed = true;
	for (int round = 0; round < 20; round++) {
		AUTO(buffer_free) struct buffer reports = { 0 };
		AUTO(tally_free) struct tally tally;
		int ends[2], status;
		char first;

		assert_int_equal(pipe(ends), 0);
		const pid_t child = fork();

		if (!child)
			append_until_killed(ends[1]);
		close(ends[1]);
		assert_int_equal(read(ends[0], &first, 1), 1);
		usleep(below(&store.seed, 5000));
		kill(child, SIGKILL);
		waitpid(child, &status, 0);
		assert_true(WIFSIGNALED(status));
		assert_succeeds(file_read_all(ends[0], 1 << 20, &reports, &err), err);
		close(ends[0]);
		committed += 1 + (int64_t)reports.size;
		read_all(store.path, &tally);
		assert_false(tally.runs.items->clean || tally.runs.items->live);
	}
	open_writer();
	assert_in_range(ask("SELECT sum(last - first + 1) FROM slice"), committed, committed + 20);
	assert_times_add_up();
	assert_views_agree();
}

static void a_full_disk_loses_nothing_and_writing_resumes(void **state)
{
	AUTO_FREE char *samples = xasprintf("%s/samples", store.directory);

	if (unshare(CLONE_NEWNS) || mount(NULL, "/", "", MS_REC | MS_PRIVATE, NULL) ||
	    mount("tmpfs", samples, "tmpfs", 0, "size=256k")) {
		print_message("needs the right to mount a tmpfs\n");
		skip();
	}
	store.timed = true;
	open_writer();
	for (int i = 0; i < 1000 && try_to_append(SECOND, 200);)
		i++;
	assert_int_equal(err.code, ENOSPC);
	assert_contains(err.message, "No space left");
	assert_false(try_to_append(SECOND, 2000));
	assert_holds_model(store.path);
	assert_int_equal(mount(NULL, samples, "", MS_REMOUNT, "size=8m"), 0);
	append(3, SECOND, 200);
	close_writer();
	assert_holds_model(store.path);
	assert_times_add_up();
	assert_views_agree();
	assert_int_equal(umount(samples), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORE_TEST(altered_sessions_are_refused_with_the_reason),
		STORE_TEST(random_damage_never_gets_past_the_reader),
		STORE_TEST(a_writer_leaves_a_strangers_file_alone),
		STORE_TEST(a_fifo_does_not_hang_the_reader),
		STORE_TEST(planted_links_are_not_followed),
		STORE_TEST(a_link_in_place_of_samples_is_not_followed),
		STORE_TEST(a_session_being_written_is_protected),
		STORE_TEST(a_removed_session_is_noticed_and_its_successor_is_safe),
		STORE_TEST(an_open_reader_stalls_nothing_and_loses_nothing),
		STORE_TEST(a_reader_of_a_closed_session_delays_nothing),
		STORE_TEST(every_flipped_bit_in_a_slice_is_noticed),
		STORE_TEST(damage_is_still_told_of_after_merging),
		STORE_TEST(a_reader_during_a_save_or_reset_finds_a_sound_session),
		STORE_TEST(a_new_session_does_not_change_under_its_reader),
		STORE_TEST(a_damaged_annex_is_named_and_can_be_set_aside),
		STORE_TEST(a_link_in_place_of_the_annex_is_not_followed),
		STORE_TEST(another_users_annex_is_not_taken_in),
		STORE_TEST(a_reader_cannot_push_the_log_past_the_limit),
		STORE_TEST(a_killed_writer_loses_nothing_that_it_committed),
		STORE_TEST(a_full_disk_loses_nothing_and_writing_resumes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
