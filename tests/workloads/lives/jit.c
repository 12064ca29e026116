/*
 * A tiny JIT: jit map|dump|late. It puts two functions at one address in turn, and runs the first
 * three times as long. "late" uses two addresses, and writes its map only as it exits.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/workloads/spin.h"

#ifdef __x86_64__
static const uint8_t countdown[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
#else
static const uint32_t countdown[] = { 0xf1000400, 0x54ffffe1, 0xd65f03c0 };
#endif

static int listing;

static void put(const void *bytes, size_t size)
{
	if (write(listing, bytes, size) < 0)
		err(1, "write");
}

static void open_dump(void)
{
	const uint32_t header[10] = { 0x4A695444, 1, sizeof header, 0, 0, (uint32_t)getpid() };
	char path[64];

	snprintf(path, sizeof path, "jit-%d.dump", getpid());
	listing = open(path, O_RDWR | O_CREAT | O_TRUNC, 0644);
	put(header, sizeof header);
	if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, listing, 0) == MAP_FAILED)
		err(1, "mmap");
}

static void list_in_dump(const char *code, const char *name)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	const uint64_t record[] = { (56 + strlen(name) + 1 + sizeof countdown) << 32,
				    (uint64_t)(now.tv_sec * 1000000000 + now.tv_nsec),
				    0,
				    (uintptr_t)code,
				    (uintptr_t)code,
				    sizeof countdown,
				    0 };

	put(record, sizeof record);
	put(name, strlen(name) + 1);
	put(countdown, sizeof countdown);
}

static void open_map(void)
{
	char path[64];

	snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
	listing = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);
}

static void list_in_map(const char *code, const char *name)
{
	dprintf(listing, "%lx %zx %s\n", (unsigned long)code, sizeof countdown, name);
}

int main(int argc, char **argv)
{
	static const char *const names[] = { "JS:first (a b.js:1)", "second" };
	char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const int dump = argc > 1 && !strcmp(argv[1], "dump"),
		  late = argc > 1 && !strcmp(argv[1], "late");

	printf("%d\n", getpid());
	if (!late)
		(dump ? open_dump : open_map)();
	for (int turn = 0; turn < 2; turn++) {
		char *code = memcpy(page + late * turn * 64, countdown, sizeof countdown);

		__builtin___clear_cache(code, code + sizeof countdown);
		if (!late)
			(dump ? list_in_dump : list_in_map)(code, names[turn]);
		FOR_SECONDS(turn ? 0.3 : 0.9)
			((void (*)(long))code)(300000);
	}
	if (late) {
		open_map();
		list_in_map(page, names[0]);
		list_in_map(page + 64, names[1]);
	}
	if (!dump)
		dprintf(listing, "%lx 1000 a line that is not fini", (unsigned long)page);
	return 0;
}
