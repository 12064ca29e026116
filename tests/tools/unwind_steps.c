/*
 * usage: unwind_steps PROGRAM [ARGUMENT...]
 *
 * Single-steps a program from its loader's first instruction, and unwinds its stack at every one.
 * The truth is a shadow stack, kept by watching calls, returns and signals. Prints the function of
 * each stack that is cut or wrong, then "STEPS CUT WRONG".
 */
#include <elf.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/unwind/unwind.h"
#include "lib/base/file.h"
#include "lib/image/code/way_out.h"

enum {
	STACK_COPY = 24576,
	DEEPEST = 256,
	LONGEST_CALL = 15
};

struct mapping {
	uint64_t start, end, offset;
	struct elf_image *image;
	unwind_row_list *pages;
};

struct state {
	uint64_t pc, sp, link; /* `link` is where a call would just have put its return address */
	uint64_t abi, registers[33];
	size_t register_count;
};

struct shadow_frame {
	uint64_t resume, sp;
	bool exact;
};

struct tracer {
	pid_t child;
	VECTOR(struct mapping) mappings;
	VECTOR(struct shadow_frame) shadow;
	uint8_t stack[STACK_COPY];
	size_t stack_size;
	uint64_t steps, cut, wrong;
};

static uint64_t page_count(const struct mapping *map)
{
	return (map->offset + map->end - map->start) / UNWIND_PAGE + 1;
}

static size_t read_memory(pid_t child, uint64_t address, void *bytes, size_t size)
{
	const struct iovec local = { bytes, size };
	const struct iovec remote = { (void *)address,
				      size }; /* NOLINT(performance-no-int-to-ptr) */
	const ssize_t got = process_vm_readv(child, &local, 1, &remote, 1, 0);

	return got > 0 ? (size_t)got : 0;
}

static struct elf_image *open_vdso(pid_t child, const struct mapping *mapping)
{
	const size_t size = mapping->end - mapping->start;
	AUTO_FREE void *bytes = xcalloc(size, 1);
	const int fd = memfd_create("vdso", MFD_CLOEXEC);

	file_write_all(fd, bytes, read_memory(child, mapping->start, bytes, size), NULL);
	return elf_image_open(fd, "[vdso]", &(struct elf_image_options){ .kind = IMAGE_VDSO },
			      NULL);
}

static void add_mapping(struct tracer *tracer, uint64_t address)
{
	AUTO_FREE char *name = xasprintf("/proc/%d/maps", tracer->child);
	FILE *maps = fopen(name, "re");
	char line[4200], access[5], path[4097];
	struct mapping map = { 0 };

	while (maps && fgets(line, sizeof line, maps)) {
		if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %*s %4096s",
			   &map.start, &map.end, access, &map.offset, path) != 5 ||
		    access[2] != 'x' || address < map.start || address >= map.end)
			continue;
		map.image = *path == '[' ? open_vdso(tracer->child, &map)
					 : elf_image_open_path(path, NULL, NULL);
		if (!map.image)
			abort();
		map.pages = xcalloc(page_count(&map), sizeof *map.pages);
		VECTOR_PUSH(&tracer->mappings, map);
	}
	if (maps)
		fclose(maps);
}

static const struct mapping *find_mapping(struct tracer *tracer, uint64_t address)
{
	for (int attempt = 0; attempt < 2; attempt++) {
		VECTOR_EACH(map, &tracer->mappings)
			if (address >= map->start && address < map->end)
				return map;
		add_mapping(tracer, address);
	}
	return NULL;
}

static struct unwind_code look_up(void *context, uint64_t address)
{
	const struct mapping *map = find_mapping(context, address);

	if (!map)
		return (struct unwind_code){ 0 };
	const uint64_t offset = address - map->start + map->offset;
	unwind_row_list *rows = &map->pages[offset / UNWIND_PAGE];

	if (!rows->count)
		elf_image_unwind_rows(map->image, offset, rows);
	VECTOR_EACH(row, rows)
		if (offset >= row->start && offset < row->end)
			return (struct unwind_code){ true, row };
	abort();
}

static struct call_site call_site(void *context, uint64_t address)
{
	const struct mapping *map = find_mapping(context, address);

	return map ? elf_image_call_site(map->image, address - map->start + map->offset)
		   : (struct call_site){ 0 };
}

static struct unwind_row way_out(void *context, uint64_t address)
{
	const struct mapping *map = find_mapping(context, address);

	return elf_image_way_out(map->image, address - map->start + map->offset);
}

#ifdef __x86_64__
#define MACHINE UNWIND_X86_64

static void read_state(struct tracer *tracer, struct state *state)
{
	struct user_regs_struct r;

	ptrace(PTRACE_GETREGS, tracer->child, NULL, &r);
	const bool narrow = r.cs == 0x23;

	*state = (struct state){
		.pc = r.rip,
		.sp = r.rsp,
		.abi = narrow ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64,
		.registers = { r.rax, r.rbx, r.rcx, r.rdx, r.rsi, r.rdi, r.rbp, r.rsp, r.rip, r.r8,
			       r.r9, r.r10, r.r11, r.r12, r.r13, r.r14, r.r15 },
		.register_count = 17,
	};
	tracer->stack_size = read_memory(tracer->child, r.rsp, tracer->stack, STACK_COPY);
	memcpy(&state->link, tracer->stack, narrow ? 4 : 8);
}

/* A push of a nearby address looks much the same, but does not jump past that address. */
static bool was_call(const struct state *before, const struct state *after)
{
	return before->sp - after->sp == (after->abi == PERF_SAMPLE_REGS_ABI_32 ? 4 : 8) &&
	       after->link - before->pc - 1 < LONGEST_CALL &&
	       (after->pc > after->link || after->pc < before->pc);
}
#else
#define MACHINE UNWIND_ARM64

/* A step breaks the reservation of an exclusive store, which would then be retried for ever. */
static void emulate_exclusive_store(pid_t child, struct user_regs_struct *r)
{
	uint32_t code = 0;

	read_memory(child, r->pc, &code, sizeof code);
	if ((code & 0x3fe07c00) != 0x08007c00)
		return;
	const size_t size = (size_t)1 << (code >> 30);
	uint64_t value = code % 32 == 31 ? 0 : r->regs[code % 32];

	process_vm_writev(child, &(struct iovec){ &value, size }, 1,
			  &(struct iovec){ (void *)r->regs[(code >> 5) % 32], size }, 1, 0);
	r->regs[(code >> 16) % 32] = 0;
	r->pc += sizeof code;
	ptrace(PTRACE_SETREGSET, child, NT_PRSTATUS, &(struct iovec){ r, sizeof *r });
}

static void read_state(struct tracer *tracer, struct state *state)
{
	struct user_regs_struct r;

	ptrace(PTRACE_GETREGSET, tracer->child, NT_PRSTATUS, &(struct iovec){ &r, sizeof r });
	emulate_exclusive_store(tracer->child, &r);
	*state = (struct state){ .pc = r.pc,
				 .sp = r.sp,
				 .link = r.regs[30],
				 .abi = PERF_SAMPLE_REGS_ABI_64,
				 .register_count = 33 };
	memcpy(state->registers, &r, sizeof state->registers);
	tracer->stack_size = read_memory(tracer->child, r.sp, tracer->stack, STACK_COPY);
}

static bool was_call(const struct state *before, const struct state *after)
{
	return after->link == before->pc + 4 && after->pc != after->link && after->pc != before->pc;
}
#endif

static void follow(struct tracer *tracer, const struct state *before, const struct state *after,
		   bool signalled)
{
	if (signalled) {
		VECTOR_PUSH(&tracer->shadow, (struct shadow_frame){ before->pc, before->sp, true });
		VECTOR_PUSH(&tracer->shadow, (struct shadow_frame){ after->link, 0, true });
	} else if (was_call(before, after)) {
		VECTOR_PUSH(&tracer->shadow,
			    (struct shadow_frame){ after->link, before->sp, false });
	} else if (tracer->shadow.count) {
		const struct shadow_frame *top = &tracer->shadow.items[tracer->shadow.count - 1];

		tracer->shadow.count -= after->pc == top->resume && after->sp >= top->sp;
	}
}

static void print_place(struct tracer *tracer, const char *verdict, uint64_t address)
{
	const struct mapping *map = find_mapping(tracer, address);
	const uint64_t offset = address - map->start + map->offset;
	struct image_symbol symbol;

	if (!elf_image_find_symbol(map->image, offset, &symbol))
		symbol = (struct image_symbol){ .name = elf_image_code_path(map->image) };
	printf("%s %s +%" PRIx64 "\n", verdict, symbol.name, offset - symbol.offset);
}

static void check(struct tracer *tracer, const struct state *state)
{
	const struct unwinder unwinder = { .machine = MACHINE,
					   .look_up = look_up,
					   .context = tracer,
					   .call_site = call_site,
					   .way_out = way_out };
	const struct record_sample sample = {
		.register_abi = state->abi,
		.register_mask = unwind_register_mask(MACHINE),
		.registers =
			cursor_over(state->registers, state->register_count * sizeof(uint64_t)),
		.stack = cursor_over(tracer->stack, tracer->stack_size),
	};
	uint64_t frames[DEEPEST];
	bool whole;
	const uint32_t depth = unwind_user_stack(&unwinder, &sample, frames, DEEPEST, &whole);
	const size_t callers = tracer->shadow.count;
	bool right = depth && frames[0] == state->pc && depth - 1 <= callers &&
		     (!whole || depth - 1 == callers);

	for (uint32_t i = 1; right && i < depth; i++) {
		const struct shadow_frame *truth = &tracer->shadow.items[callers - i];

		right = frames[i] == truth->resume - !truth->exact;
	}
	tracer->steps++;
	tracer->wrong += !right;
	tracer->cut += right && !whole;
	if (!right)
		print_place(tracer, "wrong", state->pc);
	else if (!whole)
		print_place(tracer, "cut", frames[depth - 1]);
}

static void free_mappings(struct tracer *tracer)
{
	VECTOR_EACH(map, &tracer->mappings) {
		for (uint64_t i = 0; i < page_count(map); i++)
			VECTOR_FREE(&map->pages[i]);
		free(map->pages);
		elf_image_close(map->image);
	}
	VECTOR_FREE(&tracer->mappings);
}

int main(int argc, char **argv)
{
	static struct tracer tracer;
	struct state before = { 0 }, after;
	intptr_t pending = 0;
	int status = 0;

	if (argc < 2)
		return 1;
	tracer.child = fork();
	if (!tracer.child) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		execv(argv[1], argv + 1);
		_exit(127);
	}
	while (waitpid(tracer.child, &status, 0) > 0 && WIFSTOPPED(status)) {
		read_state(&tracer, &after);
		follow(&tracer, &before, &after, pending);
		check(&tracer, &after);
		before = after;
		pending = WSTOPSIG(status) == SIGUSR1 || WSTOPSIG(status) == SIGUSR2 ||
					  WSTOPSIG(status) == SIGSEGV
				  ? WSTOPSIG(status)
				  : 0;
		ptrace(PTRACE_SINGLESTEP, tracer.child, NULL, pending);
	}
	printf("%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", tracer.steps, tracer.cut, tracer.wrong);
	free_mappings(&tracer);
	VECTOR_FREE(&tracer.shadow);
	return !WIFEXITED(status) || WEXITSTATUS(status);
}
