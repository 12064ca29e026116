/*
 *   runner [wait]                      calls outer() of work.c, at once or when the file `go`
 * exists runner member FILE OFFSET ADDRESS  maps the library at OFFSET in FILE, and calls ADDRESS
 * in it runner reuse LIBRARY               unloads it, and runs other code where its outer() was
 *   runner fork|orphan|sibling         runs generated code that only another process has listed
 */
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/workloads/spin.h"

typedef void work(long rounds);
work outer;

/* Counts its argument down to zero. */
#if defined(__x86_64__)
static const uint8_t loop[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
#else
static const uint32_t loop[] = { 0xf1000400, 0x54ffffe1, 0xd65f03c0 };
#endif

DISTINCT static void repeat(work *function)
{
	FOR_SECONDS(0.3)
		function(200000);
}

static work *map_member(const char *path, long start, long address)
{
	const long page = getpagesize();
	const int fd = open(path, O_RDONLY);
	const Elf64_Ehdr *header = mmap(NULL, page, PROT_READ, MAP_PRIVATE, fd, start);
	const Elf64_Phdr *parts = (const void *)((const char *)header + header->e_phoff);
	char *base = mmap(NULL, 1 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (const Elf64_Phdr *part = parts; part < parts + header->e_phnum; part++)
		if (part->p_type == PT_LOAD && part->p_flags & PF_X &&
		    mmap(base + (part->p_vaddr & -page), part->p_filesz + part->p_vaddr % page,
			 PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, fd,
			 start + (long)(part->p_offset & -page)) == MAP_FAILED)
			abort();
	return (work *)(base + address);
}

static char *map_code(char *at, int flags)
{
	return mmap(at, getpagesize(), PROT_READ | PROT_WRITE | PROT_EXEC, flags | MAP_ANONYMOUS,
		    -1, 0);
}

static work *generate(char *code, const char *name)
{
	char path[64];

	memcpy(code, loop, sizeof loop);
	__builtin___clear_cache(code, code + sizeof loop);
	if (name) {
		snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
		FILE *map = fopen(path, "a");

		fprintf(map, "%lx %zx %s\n", (long)code, sizeof loop, name);
		fclose(map);
		puts(path);
		fflush(stdout);
	}
	return (work *)code;
}

static void reuse(const char *library)
{
	void *handle = dlopen(library, RTLD_NOW);
	char *code = dlsym(handle, "outer");

	dlclose(handle);
	map_code(code - (long)code % getpagesize(), MAP_PRIVATE | MAP_FIXED);
	repeat(generate(code, NULL));
}

static void run_in_child(int outlives)
{
	char *code = map_code(NULL, MAP_PRIVATE);

	generate(code, "inherited");
	if (!fork()) {
		/* Long enough for the collector to forget an ended process. */
		sleep(outlives ? 3 : 0);
		repeat((work *)code);
		fclose(fopen("done", "w"));
		return;
	}
	if (!outlives)
		wait(NULL);
}

static void run_in_sibling(void)
{
	char *code = map_code(NULL, MAP_SHARED);
	const pid_t compiler = fork();

	if (!compiler) {
		generate(code, "inherited");
		pause();
	}
	while (!*(volatile char *)code)
		usleep(1000);
	if (!fork()) {
		usleep(50000);
		repeat((work *)code);
		return;
	}
	wait(NULL);
	kill(compiler, SIGKILL);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	if (!strcmp(mode, "wait"))
		for (fclose(fopen("ready", "w")); access("go", F_OK);)
			usleep(5000);
	if (!strcmp(mode, "member"))
		repeat(map_member(argv[2], atol(argv[3]), strtol(argv[4], NULL, 16)));
	else if (!strcmp(mode, "reuse"))
		reuse(argv[2]);
	else if (!strcmp(mode, "fork") || !strcmp(mode, "orphan"))
		run_in_child(*mode == 'o');
	else if (!strcmp(mode, "sibling"))
		run_in_sibling();
	else
		repeat(outer);
	return 0;
}
