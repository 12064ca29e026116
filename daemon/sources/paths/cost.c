#include "daemon/sources/paths/cost.h"

#include <fcntl.h>
#include <link.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/memory.h"

/*
 * The empty path is two no-ops, which stand for USDT markers, and then a function. The function
 * begins as most real ones do, because a probe's cost depends on the instruction under it.
 */
#ifdef __x86_64__
#define EMPTY_SYSTEM_CALL "__x64_sys_getpgid"
#define MARKER_SIZE 1
#define EMPTY_FUNCTION "push %rbp; pop %rbp; ret"
#define BYTES_BEFORE_RETURN 2
#else
#define EMPTY_SYSTEM_CALL "__arm64_sys_getpgid"
#define MARKER_SIZE 4
#define EMPTY_FUNCTION "sub sp, sp, #16; add sp, sp, #16; ret"
#define BYTES_BEFORE_RETURN 8
#endif

__asm__(".pushsection .text\n.balign 16\n"
	".type empty_path, %function\n"
	"empty_path: nop; nop; " EMPTY_FUNCTION "\n"
	".size empty_path, . - empty_path\n"
	".popsection");
extern void empty_path(void) __attribute__((visibility("hidden")));

/* The program itself is the first object. */
static int find_offset(struct dl_phdr_info *program, size_t size, void *offset)
{
	const uintptr_t address = (uintptr_t)empty_path - program->dlpi_addr;

	(void)size;
	for (size_t i = 0; i < program->dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &program->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
			*(uint64_t *)offset = address - segment->p_vaddr + segment->p_offset;
	}
	return 1;
}

static bool aim_at_empty_path(struct route_end *end, enum point_kind kind, uint32_t markers_before)
{
	uint64_t offset = 0;

	dl_iterate_phdr(find_offset, &offset);
	*end = (struct route_end){ .point = { .kind = kind, .name = "empty_path" },
				   .fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC) };
	VECTOR_PUSH(&end->sites, { .offset = offset + markers_before * MARKER_SIZE });
	return offset && end->fd >= 0;
}

static bool aim_at_empty_function(struct route *route)
{
	if (!aim_at_empty_path(&route->begin, POINT_USER_FUNCTION, 2))
		return false;
	const uint64_t entry = route->begin.sites.items->offset;

	VECTOR_PUSH(&route->end.sites, { 0 });
	VECTOR_PUSH(&route->probes, { entry, ARRIVAL_ENTRY, DEPARTURE_NONE });
	VECTOR_PUSH(&route->probes,
		    { entry + BYTES_BEFORE_RETURN, ARRIVAL_NONE, DEPARTURE_RETURN });
	return true;
}

static bool find_empty_route(struct route_finder *finder, enum path_source source,
			     struct route *route)
{
	static const struct path_spec function = {
		.begin = { .kind = POINT_KERNEL_FUNCTION, .name = EMPTY_SYSTEM_CALL },
		.end = { .kind = POINT_KERNEL_FUNCTION, .name = EMPTY_SYSTEM_CALL },
	};
	static const struct path_spec tracepoints = {
		.begin = { POINT_TRACEPOINT, NULL, "syscalls", "sys_enter_getpgid" },
		.end = { POINT_TRACEPOINT, NULL, "syscalls", "sys_exit_getpgid" },
	};
	struct error err;

	if (source == PATH_UPROBE)
		return aim_at_empty_function(route);
	if (source == PATH_USDT)
		return aim_at_empty_path(&route->begin, POINT_USDT, 0) &&
		       aim_at_empty_path(&route->end, POINT_USDT, 1);
	if (!route_find(finder, source == PATH_TRACEPOINT ? &tracepoints : &function, route, &err))
		return false;
	route->may_use_fentry &= source == PATH_FENTRY;
	return true;
}

/* Takes the fastest of several batches, which is the least likely to have been interrupted. */
static int64_t time_a_pass(enum path_source source)
{
	enum {
		BATCHES = 16,
		PASSES = 16
	};
	int64_t best = INT64_MAX;

	for (uint32_t batch = 0; batch < BATCHES; batch++) {
		const int64_t start = clock_monotonic();

		for (uint32_t pass = 0; pass < PASSES; pass++) {
			if (source == PATH_UPROBE || source == PATH_USDT)
				empty_path();
			else
				syscall(SYS_getpgid, 0);
		}
		const int64_t taken = clock_monotonic() - start;

		best = MIN(best, taken);
	}
	return best / PASSES;
}

uint64_t cost_measure(const struct path_tables *tables, struct route_finder *finder,
		      enum path_source source, uint32_t path)
{
	AUTO(route_free) struct route route = { .begin.fd = -1, .end.fd = -1 };
	AUTO(attachment_close)
	struct attachment attachment = { .tables = tables, .path = path, .own_process = true };
	const int64_t bare = time_a_pass(source);
	struct error err;

	if (!find_empty_route(finder, source, &route) ||
	    !attachment_open(&attachment, &route, &err) || attachment.source != source)
		return 0;
	const int64_t probed = time_a_pass(source);

	return probed > bare ? (uint64_t)(probed - bare) : 0;
}
