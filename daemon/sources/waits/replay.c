#include "daemon/sources/waits/replay.h"

#include <sys/param.h>

#include "daemon/collector/observer.h"

/* perf's numbers for the registers, and the size of a call instruction. */
#ifdef __x86_64__
enum {
	OTHER_REGISTER = 1,
	FRAME_POINTER = 6,
	STACK_POINTER = 7,
	PROGRAM_COUNTER = 8,
	CALL_SIZE = 5
};
#else
enum {
	FRAME_POINTER = 29,
	OTHER_REGISTER = 30,
	STACK_POINTER = 31,
	PROGRAM_COUNTER = 32,
	CALL_SIZE = 4
};
#endif
#define BIT(number) (UINT64_C(1) << (number))

enum {
	DEEPEST_KERNEL_STACK = 64,
	MOST_GUESSES = 12,
	LONGEST_FUNCTION = 1 << 16,
};

struct kernel_function {
	const char *key;
	uint64_t address;
};

void kernel_functions_init(struct kernel_functions *functions)
{
	*functions = (struct kernel_functions){ .addresses = TABLE_OF(struct kernel_function) };
}

void kernel_functions_free(struct kernel_functions *functions)
{
	pool_free(&functions->names);
	table_free(&functions->addresses);
}

/* Each line is like "[<0>] pipe_read+0x2e1/0x480". Returns the length of the chain. */
static size_t read_kernel_stack(struct collector *collector, struct kernel_functions *functions,
				const char *text, uint64_t *chain)
{
	size_t length = 1;

	chain[0] = (uint64_t)PERF_CONTEXT_KERNEL;
	while (length <= DEEPEST_KERNEL_STACK && (text = strstr(text, ">] "))) {
		text += strlen(">] ");
		const size_t name_length = strcspn(text, "+\n");
		const char *name = pool_intern_bytes(&functions->names, text, name_length);
		bool added;
		struct kernel_function *function =
			table_upsert(&functions->addresses, &name, &added);

		if (added)
			function->address = collector_kernel_address(collector, name);
		if (function->address)
			chain[length++] =
				function->address + strtoull(text + name_length, NULL, 16);
	}
	return length > 1 ? length : 0;
}

/* Where the call before a return address leads; 0 unless it is a direct one. */
static uint64_t call_target(uint32_t tid, uint64_t return_address)
{
	uint8_t code[CALL_SIZE];
	int32_t operand;

	if (snapshot_read_memory(tid, return_address - CALL_SIZE, code, CALL_SIZE) != CALL_SIZE)
		return 0;
	memcpy(&operand, code + CALL_SIZE - sizeof operand, sizeof operand);
#ifdef __x86_64__
	return code[0] == 0xe8 ? return_address + (uint64_t)operand : 0;
#else
	return (uint32_t)operand >> 26 == 0x25
		       ? return_address - CALL_SIZE +
				 (uint64_t)((int32_t)((uint32_t)operand << 6) >> 4)
		       : 0;
#endif
}

/*
 * procfs does not give the frame pointer, and code that keeps one cannot be unwound without it. So
 * each pair of words that looks like a frame record is tried, and counts only if it makes the stack
 * whole. Calls that have returned leave such records too. The true one follows a call to the
 * function in which unwinding stuck, so the call that lands closest before that place wins.
 *
 * `registers` are the frame pointer, the stack pointer and the program counter.
 */
static void guess_frame_pointer(struct collector *collector, struct record *record,
				uint64_t *registers)
{
	struct process *process = collector_program(collector, record->pid, AT_PRESENT);
	struct record_sample guess = record->sample;
	uint64_t frames[DEEPEST_STACK], closest = UINT64_MAX, best = 0;
	bool whole;
	const uint32_t depth =
		collector_unwind(collector, process, &guess, frames, DEEPEST_STACK, &whole);
	const uint64_t *words = (const void *)guess.stack.at, top = registers[1];
	const uint64_t stuck = depth ? frames[depth - 1] : 0, end = top + guess.stack.left;

	if (whole || !depth)
		return;
	guess.register_mask |= BIT(FRAME_POINTER);
	guess.registers = cursor_over(registers, 3 * sizeof *registers);
	for (size_t i = 0, guesses = 0; i + 1 < guess.stack.left / sizeof *words; i++) {
		registers[0] = top + i * sizeof *words;
		if (!words[i + 1] || (words[i + 1] >= top && words[i + 1] < end))
			continue;
		const uint32_t reached =
			collector_unwind(collector, process, &guess, frames, DEEPEST_STACK, &whole);

		/*
		 * Any pointer to a function would pass for the entry of a fiber, which is the one
		 * frame whose address is the word itself and not the call before it.
		 */
		if (reached <= depth || !whole ||
		    (reached == depth + 1 && frames[depth] == words[i + 1]))
			continue;
		const uint64_t target = call_target(record->tid, words[i + 1]);
		const uint64_t distance = MIN(stuck - target, LONGEST_FUNCTION);

		/*
		 * The target of an indirect call cannot be checked. If no better record has been
		 * found, this one is taken, because those further up the stack are its callers'.
		 */
		if (!target && closest >= LONGEST_FUNCTION) {
			best = registers[0];
			break;
		}
		if (distance < closest) {
			closest = distance;
			best = registers[0];
		}
		if (++guesses == MOST_GUESSES)
			break;
	}
	registers[0] = best;
	if (best)
		record->sample = guess;
}

void replay_snapshot(struct collector *collector, struct kernel_functions *functions,
		     struct snapshot *snapshot)
{
	uint64_t registers[] = { 0, snapshot->stack_pointer, snapshot->program_counter };
	uint64_t chain[DEEPEST_KERNEL_STACK + 1];
	const size_t length = read_kernel_stack(collector, functions,
						buffer_text(&snapshot->kernel_stack), chain);
	struct record record = {
		.type = RECORD_SAMPLE,
		.mode = length ? RECORD_KERNEL : RECORD_USER,
		.pid = snapshot->pid,
		.tid = snapshot->tid,
		.cpu = RECORD_NO_ID,
		.time = snapshot->ended,
		.sample = { .address = length ? chain[1] : snapshot->program_counter,
			    .chain = cursor_over(chain, length * sizeof *chain) },
	};

	if (snapshot->program_counter) {
		record.sample.register_abi = PERF_SAMPLE_REGS_ABI_64;
		record.sample.register_mask = BIT(STACK_POINTER) | BIT(PROGRAM_COUNTER);
		record.sample.registers = cursor_over(registers + 1, 2 * sizeof *registers);
		record.sample.stack = cursor_over(snapshot->stack.bytes, snapshot->stack.size);
		record.sample.stack_limit = LARGEST_STACK_COPY;
		guess_frame_pointer(collector, &record, registers);
	}
	collector_handle(collector, &record);
}

void replay_waker(struct collector *collector, uint32_t event, const struct traced_wake_up *traced)
{
	const struct wake_up *wake_up = &traced->wake_up;
	const size_t unused = traced->registers[2] % WAKER_PAGE;
	const size_t size = (size_t)wake_up->pages * WAKER_PAGE - unused;
	const struct record record = {
		.type = RECORD_SAMPLE,
		.mode = RECORD_USER,
		.event = event,
		.pid = wake_up->waker_pid,
		.tid = wake_up->waker_tid,
		.cpu = RECORD_NO_ID,
		.time = (int64_t)wake_up->time,
		.sample = { .address = traced->registers[3],
			    .register_abi = PERF_SAMPLE_REGS_ABI_64,
			    .register_mask = BIT(OTHER_REGISTER) | BIT(FRAME_POINTER) |
					     BIT(STACK_POINTER) | BIT(PROGRAM_COUNTER),
			    .registers = cursor_over(traced->registers, sizeof traced->registers),
			    .stack = cursor_over((const uint8_t *)traced->stack + unused, size),
			    .stack_limit = size },
	};

	collector_handle(collector, &record);
}
