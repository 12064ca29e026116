#include "tests/support/unit.h"

#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/cache.h"
#include "lib/base/memory.h"

enum {
	NOBODY = 65534
};

static char home[64];

static int enter_home(void **state)
{
	strcpy(home, "/tmp/pcprof-cache-XXXXXX");
	unsetenv("XDG_CACHE_HOME");
	return !mkdtemp(home) || chdir(home) || setenv("HOME", home, 1) ||
	       setenv("PCPROF_CACHE", "cache", 1);
}

static int remove_file(const char *path, const struct stat *status, int type, struct FTW *place)
{
	return remove(path);
}

static int leave_home(void **state)
{
	return chdir("/") || nftw(home, remove_file, 8, FTW_DEPTH | FTW_PHYS);
}

static void store(uint32_t number, uint8_t fill, size_t size)
{
	AUTO(buffer_free) struct buffer contents = { 0 };

	memset(buffer_extend(&contents, size), fill, size);
	cache_store(&(struct buffer){ .bytes = (void *)&number, .size = sizeof number }, &contents);
}

/* The byte that fills the entry; 0 if there is none, or -1 if it is not as any writer left it. */
static int load(uint32_t number, size_t size)
{
	AUTO(buffer_free) struct buffer contents = { 0 };

	if (!cache_load(&(struct buffer){ .bytes = (void *)&number, .size = sizeof number },
			&contents))
		return contents.size ? -1 : 0;
	return contents.size == size && !memcmp(contents.bytes, contents.bytes + 1, size - 1)
		       ? contents.bytes[0]
		       : -1;
}

static char *only_entry(void)
{
	AUTO(globfree) glob_t found = { 0 };

	glob("cache/*", 0, NULL, &found);
	assert_int_equal(found.gl_pathc, 1);
	return xstrdup(found.gl_pathv[0]);
}

static void entries_come_back_and_are_private(void **state)
{
	const mode_t mask = umask(0);
	struct stat status;

	assert_int_equal(load(1, 100), 0);
	assert_int_equal(access("cache", F_OK), -1);
	store(1, 'a', 100);
	store(1, 'b', 50);
	umask(mask);
	assert_int_equal(load(1, 50), 'b');
	assert_int_equal(load(2, 50), 0);
	AUTO_FREE char *path = only_entry();

	assert_true(!stat("cache", &status) && (status.st_mode & 0777) == 0700);
	assert_true(!stat(path, &status) && (status.st_mode & 0777) == 0600);
	assert_int_equal(chmod(path, 0660), 0);
	assert_int_equal(load(1, 50), 0);
}

static void no_damage_or_truncation_is_believed(void **state)
{
	store(1, 'a', 40);
	AUTO_FREE char *path = only_entry();
	const int fd = open(path, O_RDWR);
	uint8_t bytes[256];
	const ssize_t size = read(fd, bytes, sizeof bytes);

	for (ssize_t at = 0; at < size; at++) {
		assert_int_equal(pwrite(fd, &(uint8_t){ bytes[at] ^ 4 }, 1, at), 1);
		assert_int_equal(load(1, 40), 0);
		assert_int_equal(ftruncate(fd, at), 0);
		assert_int_equal(load(1, 40), 0);
		assert_int_equal(pwrite(fd, bytes, (size_t)size, 0), size);
		assert_int_equal(load(1, 40), 'a');
	}
	close(fd);
}

static void what_takes_an_entrys_place_is_replaced(void **state)
{
	store(1, 'a', 40);
	AUTO_FREE char *path = only_entry();

	assert_int_equal(rename(path, "moved") || symlink("../moved", path), 0);
	assert_int_equal(load(1, 40), 0);
	store(2, 'b', 40);
	store(1, 'c', 40);
	assert_int_equal(load(1, 40), 'c');
	assert_int_equal(rename("moved", path), 0);
	assert_int_equal(load(1, 40), 'a');
	assert_int_equal(unlink(path) || mkfifo(path, 0600), 0);
	assert_int_equal(load(1, 40), 0);
}

static void writers_may_meet_and_be_killed(void **state)
{
	const size_t size = 200000;
	uint64_t seed = 1;

	for (int round = 0; round < 20; round++) {
		pid_t writers[3];

		for (size_t i = 0; i < COUNT_OF(writers); i++) {
			assert_true((writers[i] = fork()) >= 0);
			if (writers[i])
				continue;
			alarm(60);
			for (;;)
				store(1, (uint8_t)('a' + i), size);
		}
		int lowest = 0;

		for (uint64_t reads = next_random(&seed) % 20; reads-- && lowest >= 0; usleep(100))
			lowest = load(1, size);
		for (size_t i = 0; i < COUNT_OF(writers); i++) {
			kill(writers[i], SIGKILL);
			waitpid(writers[i], NULL, 0);
		}
		assert_true(lowest >= 0 && load(1, size) >= 0);
	}
	store(1, 'z', size);
	assert_int_equal(load(1, size), 'z');
	free(only_entry());
}

/* Fills every group with empty files that were last used long ago. */
static void add_old_entries(uint32_t count, off_t size)
{
	mkdir("cache", 0700);
	for (uint32_t i = 0; i < count * CACHE_GROUPS; i++) {
		AUTO_FREE char *path =
			xasprintf("cache/%x%07x.pccache", i % CACHE_GROUPS, i / CACHE_GROUPS);
		const struct timespec times[2] = { { .tv_sec = i }, { .tv_sec = i } };
		const int fd = open(path, O_WRONLY | O_CREAT, 0600);

		assert_int_equal(ftruncate(fd, size) || futimens(fd, times) || close(fd), 0);
	}
}

static size_t count_files(const char *pattern)
{
	AUTO(globfree) glob_t found = { 0 };

	glob(pattern, 0, NULL, &found);
	return found.gl_pathc;
}

static void the_oldest_entries_make_room(void **state)
{
	add_old_entries(4, CACHE_GROUP_BYTES / 4);
	close(creat("cache/00000000.txt", 0600));
	store(1, 'a', CACHE_GROUP_BYTES / 4);
	assert_int_equal(load(1, CACHE_GROUP_BYTES / 4), 'a');
	assert_int_equal(count_files("cache/?000000[01].pccache"), 2 * CACHE_GROUPS - 2);
	assert_int_equal(count_files("cache/?000000[23].pccache"), 2 * CACHE_GROUPS);
	assert_int_equal(access("cache/00000000.txt", F_OK), 0);
	store(2, 'b', CACHE_GROUP_BYTES);
	assert_int_equal(load(2, CACHE_GROUP_BYTES), 0);
}

static void small_entries_are_bounded_in_number(void **state)
{
	add_old_entries(CACHE_GROUP_ENTRIES, 0);
	for (uint32_t i = 0; i < 20; i++)
		store(i, 'a', 10);
	for (uint32_t i = 0; i < 20; i++)
		assert_int_equal(load(i, 10), 'a');
	assert_int_equal(count_files("cache/*"), CACHE_GROUPS * CACHE_GROUP_ENTRIES);
}

static void a_limit_on_file_size_ends_nothing(void **state)
{
	struct rlimit limit;

	getrlimit(RLIMIT_FSIZE, &limit);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 1000, limit.rlim_max });
	store(1, 'a', 1000);
	setrlimit(RLIMIT_FSIZE, &limit);
	assert_int_equal(count_files("cache/*"), 0);
}

static void the_environment_says_where_it_is(void **state)
{
	AUTO_FREE char *base = xasprintf("%s/not/yet", home);

	setenv("PCPROF_CACHE", "", 1);
	store(1, 'a', 10);
	setenv("PCPROF_CACHE", "/dev/null/cache", 1);
	store(1, 'a', 10);
	assert_int_equal(load(1, 10), 0);
	assert_int_equal(access(".cache", F_OK), -1);
	unsetenv("PCPROF_CACHE");
	store(1, 'a', 10);
	assert_int_equal(count_files(".cache/pcprof/*"), 1);
	setenv("XDG_CACHE_HOME", base, 1);
	store(1, 'a', 10);
	assert_int_equal(count_files("not/yet/pcprof/*"), 1);
}

static void another_users_files_are_neither_read_nor_written(void **state)
{
	if (geteuid())
		skip();
	store(1, 'a', 10);
	AUTO_FREE char *path = only_entry();

	assert_int_equal(chown(path, NOBODY, NOBODY), 0);
	assert_int_equal(load(1, 10), 0);
	store(1, 'b', 10);
	assert_int_equal(chown("cache", NOBODY, NOBODY), 0);
	assert_int_equal(load(1, 10), 0);
	store(2, 'c', 10);
	setenv("PCPROF_CACHE", "cache/inner", 1);
	store(2, 'c', 10);
	free(only_entry());

	/* As under sudo with HOME kept. The account of nobody has no home of its own. */
	unsetenv("PCPROF_CACHE");
	setenv("XDG_CACHE_HOME", home, 1);
	assert_int_equal(chmod(".", 0777) || seteuid(NOBODY), 0);
	store(1, 'a', 10);
	/* The change of user would otherwise keep the leak checker from tracing this process. */
	assert_int_equal(seteuid(0) || prctl(PR_SET_DUMPABLE, 1), 0);
	assert_int_equal(access(".cache", F_OK) & access("pcprof", F_OK), -1);
}

int main(void)
{
#define IN_HOME(test) cmocka_unit_test_setup_teardown(test, enter_home, leave_home)
	const struct CMUnitTest tests[] = {
		IN_HOME(entries_come_back_and_are_private),
		IN_HOME(no_damage_or_truncation_is_believed),
		IN_HOME(what_takes_an_entrys_place_is_replaced),
		IN_HOME(writers_may_meet_and_be_killed),
		IN_HOME(the_oldest_entries_make_room),
		IN_HOME(small_entries_are_bounded_in_number),
		IN_HOME(a_limit_on_file_size_ends_nothing),
		IN_HOME(the_environment_says_where_it_is),
		IN_HOME(another_users_files_are_neither_read_nor_written),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
