/* With PCPROF_FUZZ_SEEDS=DIR, a target writes its seeds there instead of fuzzing. */
#include "tests/fuzz/support/fuzz.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);

static const char *seed_directory;

static void write_or_abort(const char *path, const void *data, size_t size)
{
	FILE *file = fopen(path, "we");

	if (!file || (size && fwrite(data, size, 1, file) != 1) || fclose(file) != 0) {
		perror(path);
		abort();
	}
}

void add_seed(const void *data, size_t size)
{
	static unsigned count;
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/seed-%u", seed_directory, count++);
	write_or_abort(path, data, size);
}

void add_text_seed(const char *text)
{
	add_seed(text, strlen(text));
}

char *input_as_text(const uint8_t *data, size_t size)
{
	char *text = calloc(size + 1, 1);

	if (!text)
		abort();
	return memcpy(text, data, size);
}

/* tests/fuzz/run gives each target a TMPDIR, and removes it. */
const char *input_as_file(const uint8_t *data, size_t size)
{
	static char path[PATH_MAX];
	const char *directory = getenv("TMPDIR");

	snprintf(path, sizeof(path), "%s/fuzz-input-%d", directory ? directory : "/tmp", getpid());
	unlink(path);
	write_or_abort(path, data, size);
	return path;
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc;
	(void)argv;
	seed_directory = getenv("PCPROF_FUZZ_SEEDS");
	if (!seed_directory)
		return 0;
	write_seeds();
	exit(0);
}
