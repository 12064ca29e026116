/*
 * Copies the Python frames of the thread that is being sampled, for CPython 3.11 and later.
 *
 * It runs in the sample's interrupt, so the thread stands still and its frames are exact. The
 * capture goes into the same ring as the sample, just before it. A frame's code is given as a hash
 * of its address and contents, since Python soon gives a freed address to other code. The first
 * time that a CPU meets a hash, the code object, its names and its lines are copied as well.
 *
 * The process may have put anything in its memory. Every walk is bounded, a read that would fault
 * gives zeroes, and what is copied is parsed only in the sandbox.
 */
#pragma once

#include "daemon/runtimes/python/capture_format.h"
#include "daemon/runtimes/python/layout.h"
#include "daemon/sources/bpf/kernel.bpf.h"

enum {
	CODE_SLOTS = 4096,
	THREAD_SLOTS = 256,
	MOST_THREAD_STEPS = 2048,
	/* A search for a thread is remembered this long for each step, which bounds its cost. */
	NS_PER_STEP = 20000,
	/*
	 * Reading names is most of the cost. While a code object's header stays the same, they are
	 * read again only after this part of its age, so short-lived code has them read every time.
	 */
	AGE_PER_TRUST = 64,
	LONGEST_TRUST_NS = 50000000,
	HASHED_WORDS = 16, /* at the end of a name */
	LARGEST_PIECE = 16384,
	/* A record in the ring has 64 KB at most. Frames may go on when there is no room for code.
	 */
	ROOM_FOR_CODE = 16384,
	ROOM = 40960,
};

struct mm_struct {
	unsigned long start_code, end_code, start_stack;
} KERNEL_STRUCT;

struct thread_struct {
	unsigned long fsbase;
} KERNEL_STRUCT;

struct task_struct___python {
	struct mm_struct *mm;
	struct thread_struct thread;
} KERNEL_STRUCT;

struct met_code {
	__u64 header_hash, id, first_met, trusted_until, introduced;
};

struct met_thread {
	__u64 ids, state, expires;
};

/* One for each CPU. The state of the walks is here, and so the verifier need not follow it. */
struct workspace {
	struct met_code codes[CODE_SLOTS];
	struct met_thread threads[THREAD_SLOTS];
	struct capture_request request;
	__u64 now, salt, code_type, pthread;
	__u64 interpreter, state, found, cframe, frame;
	__u64 used;
	__u64 text[HASHED_WORDS];
	__u8 frame_copy[256], code_copy[256];
	__u8 out[ROOM + sizeof(struct capture_item) + LARGEST_PIECE];
};

BPF_TABLE(python_requests, LRU_HASH, 2048, struct capture_key, struct capture_request);
/* The loader gives both an entry for each CPU. */
BPF_TABLE(python_workspaces, ARRAY, 1, __u32, struct workspace);

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} python_outputs SEC(".maps");

/*
 * The verifier checks a global function once, and an inline one again for each path that reaches
 * it. It assumes nothing about the arguments, so each of these has to test its pointer.
 */
#define VERIFIED_ONCE __noinline

static __always_inline __u64 user_word(__u64 address)
{
	__u64 word;

	bpf_probe_read_user(&word, sizeof word, (const void *)address);
	return word;
}

static __always_inline __u64 member(const __u8 *copy, __u16 offset)
{
	return *(const __u64 *)(copy + (offset & 0xf8));
}

static __always_inline __u64 mix(__u64 hash, __u64 value)
{
	return (hash ^ hash >> 29 ^ value) * 0x9e3779b97f4a7c15;
}

/* The compiler must not learn the value elsewhere, or the verifier would miss the check of it. */
static __always_inline __u64 opaque(__u64 value)
{
	__asm__ volatile("" : "+r"(value));
	return value;
}

/* The verifier knows nothing of a global function's result, and a loop's body must give 0 or 1. */
static __always_inline long ends_loop(int result)
{
	return opaque(result) & 1;
}

static __always_inline struct capture_item *add_item(struct workspace *work, __u32 kind, __u32 size,
						     __u64 value)
{
	const __u64 used = opaque(work->used);

	if (used > ROOM)
		return NULL;
	struct capture_item *item = (struct capture_item *)(work->out + used);

	*item = (struct capture_item){ kind, size, value };
	work->used = used + sizeof *item;
	return item;
}

VERIFIED_ONCE int add_piece(struct workspace *work, __u64 address, __u64 size)
{
	size = opaque(size);
	if (!work || size > LARGEST_PIECE)
		return false;
	struct capture_item *item = add_item(work, CAPTURE_PIECE, size, address);

	if (!item)
		return false;
	if (bpf_probe_read_user(item + 1, size, (const void *)address)) {
		work->used -= sizeof *item;
		return false;
	}
	work->used += (size + 7) & ~7;
	return true;
}

/* Where a str's characters lie in it, as far as they are wanted. */
struct characters {
	__u64 start, size;
};

static __always_inline struct characters find_characters(struct workspace *work, __u64 string)
{
	__u64 header[STRING_STATE / sizeof(__u64) + 1];

	bpf_probe_read_user(header, sizeof header, (const void *)string);
	const __u64 length = header[OBJECT_SIZE / sizeof(__u64)];
	const __u8 state = header[STRING_STATE / sizeof(__u64)];

	return (struct characters){
		state & STRING_IS_ASCII ? work->request.ascii_data : work->request.compact_data,
		(length < LONGEST_PYTHON_STRING ? length : LONGEST_PYTHON_STRING) *
			(state >> STRING_WIDTH_SHIFT & STRING_WIDTH_MASK),
	};
}

VERIFIED_ONCE __u64 mix_string(struct workspace *work, __u64 hash, __u64 string)
{
	if (!work)
		return 0;
	const struct characters all = find_characters(work, string);
	__u64 *text = work->text;
	__u64 size = opaque(all.size);

	if (size > sizeof work->text)
		size = sizeof work->text;
	__builtin_memset(text, 0, sizeof work->text);
	bpf_probe_read_user(text, size, (const void *)(string + all.start + all.size - size));
#pragma unroll
	for (__u32 i = 0; i < HASHED_WORDS; i++)
		hash = mix(hash, text[i]);
	return mix(hash, all.size);
}

static __always_inline void add_string(struct workspace *work, __u64 string)
{
	const struct characters all = find_characters(work, string);

	add_piece(work, string, all.start + all.size);
}

static __always_inline void introduce(struct workspace *work, __u64 code, struct met_code *met)
{
	const struct capture_request *request = &work->request;
	struct capture_item *item =
		work->used < ROOM_FOR_CODE ? add_item(work, CAPTURE_CODE, 0, met->id) : NULL;

	if (!item) {
		met->trusted_until = 0;
		return;
	}
	const __u64 lines = member(work->code_copy, request->code_line_table);

	item->size = work->used;
	add_piece(work, code, request->code_bytecode);
	add_string(work, member(work->code_copy, request->code_name));
	add_string(work, member(work->code_copy, request->code_file));
	add_piece(work, lines, BYTES_DATA + user_word(lines + OBJECT_SIZE));
	item->size = work->used - item->size;
	met->introduced = work->now;
}

/* The code object is in `code_copy`. */
VERIFIED_ONCE __u64 identify(struct workspace *work, __u64 code)
{
	if (!work)
		return 0;
	const struct capture_request *request = &work->request;
	const __u64 name = member(work->code_copy, request->code_name);
	const __u64 file = member(work->code_copy, request->code_file);
	__u64 hash = mix(work->salt, code);
	struct met_code *met = &work->codes[opaque(hash >> 32) & (CODE_SLOTS - 1)];

	hash = mix(mix(hash, name), file);
	hash = mix(hash, member(work->code_copy, request->code_line_table));
	hash = mix(hash, member(work->code_copy, OBJECT_SIZE));
	hash = mix(hash, *(const __u32 *)(work->code_copy + (request->code_first_line & 0xfc)));
	if (met->header_hash == hash && work->now <= met->trusted_until)
		return met->id;
	const __u64 id = mix_string(work, mix_string(work, hash, name), file);

	if (met->id != id)
		*met = (struct met_code){ .header_hash = hash, .id = id, .first_met = work->now };
	const __u64 trust = (work->now - met->first_met) / AGE_PER_TRUST;

	met->trusted_until = work->now + (trust < LONGEST_TRUST_NS ? trust : LONGEST_TRUST_NS);
	if (work->now - met->introduced > CAPTURE_REPEAT_NS)
		introduce(work, code, met);
	return id;
}

/* False if the frame in `frame_copy` has no code, or is not at one of its instructions. */
static __always_inline bool add_frame(struct workspace *work)
{
	const struct capture_request *request = &work->request;
	const __u64 code = member(work->frame_copy, request->frame_code) & ~REFERENCE_FLAGS;
	const __s64 offset = member(work->frame_copy, request->frame_instruction) - code -
			     request->code_bytecode;

	bpf_probe_read_user(work->code_copy, request->code_bytecode & 0xff, (const void *)code);
	/* Up to 3.12, a frame that has yet to start stands just before its first instruction. */
	if (member(work->code_copy, OBJECT_TYPE) != work->code_type || offset < -INSTRUCTION_SIZE ||
	    offset > (__s64)member(work->code_copy, OBJECT_SIZE) * INSTRUCTION_SIZE)
		return false;
	return add_item(work, CAPTURE_FRAME, offset < 0 ? 0 : offset, identify(work, code));
}

/* True if the walk ends here. */
VERIFIED_ONCE int take_frame(struct workspace *work, __u32 step)
{
	if (!work)
		return true;
	const struct capture_request *request = &work->request;

	if (bpf_probe_read_user(work->frame_copy, FRAME_SIZE, (const void *)work->frame))
		return true;
	if (work->frame_copy[request->frame_owner & 0xff] >= OWNED_BY_C) {
		add_item(work, CAPTURE_ENTRY, 0, work->frame);
	} else if (!add_frame(work) && step) {
		/* Only the innermost frame can be half cleared, as its call returns. */
		return true;
	} else if (request->frame_is_entry && work->frame_copy[request->frame_is_entry & 0xff]) {
		add_item(work, CAPTURE_ENTRY, 0, work->cframe);
		work->cframe = user_word(work->cframe + request->cframe_previous);
	}
	work->frame = member(work->frame_copy, request->frame_previous);
	return !work->frame;
}

static long visit_frame(__u32 step, struct workspace *const *work)
{
	return ends_loop(take_frame(*work, step));
}

/* Sets `frame` and `cframe`. False unless the state is this thread's, and is running Python. */
static __always_inline bool enter_state(struct workspace *work, __u64 state)
{
	const struct capture_request *request = &work->request;

	if (user_word(state + request->thread_id) != work->pthread)
		return false;
	work->cframe = user_word(state + request->thread_cframe);
	work->frame = user_word(request->thread_cframe ? work->cframe + request->cframe_frame
						       : state + request->thread_frame);
	return work->frame;
}

/* True if the search ends here. */
VERIFIED_ONCE int try_next_state(struct workspace *work)
{
	if (!work)
		return true;
	if (!work->state) {
		work->state = user_word(work->interpreter + work->request.threads_head);
		work->interpreter = user_word(work->interpreter + work->request.interpreter_next);
	} else if (enter_state(work, work->state)) {
		work->found = work->state;
		return true;
	} else {
		work->state = user_word(work->state + THREAD_NEXT);
	}
	return !work->state && !work->interpreter;
}

static long visit_state(__u32 step, struct workspace *const *work)
{
	(void)step;
	return ends_loop(try_next_state(*work));
}

VERIFIED_ONCE int enter_thread(struct workspace *work, __u64 interpreters_head)
{
	if (!work)
		return false;
	const __u64 ids = bpf_get_current_pid_tgid();
	struct met_thread *met = &work->threads[ids & (THREAD_SLOTS - 1)];

	if (met->ids == ids && work->now < met->expires)
		return met->state && enter_state(work, met->state);
	work->interpreter = user_word(interpreters_head);
	work->state = work->found = 0;
	const __u64 steps =
		bpf_loop(MOST_THREAD_STEPS, visit_state, &(struct workspace *){ work }, 0);

	*met = (struct met_thread){ ids, work->found, work->now + steps * NS_PER_STEP };
	return work->found != 0;
}

static __always_inline void capture_python(void *context)
{
	const struct task_struct___python *task = (const void *)bpf_get_current_task();
	const struct mm_struct *memory = BPF_CORE_READ(task, mm);
	const __u32 cpu = bpf_get_smp_processor_id();

	if (!memory)
		return;
	const __u64 code_start = BPF_CORE_READ(memory, start_code);
	const struct capture_key of_process = { BPF_CORE_READ(memory, start_stack),
						BPF_CORE_READ(memory, end_code) - code_start };
	const struct capture_key of_executable = { 0, of_process.code_size };
	const struct capture_request *request =
		bpf_map_lookup_elem(&python_requests, &of_process)
			?: bpf_map_lookup_elem(&python_requests, &of_executable);
	struct workspace *work = bpf_map_lookup_elem(&python_workspaces, &cpu);

	if (!request || !work)
		return;
	work->request = *request;
	work->now = bpf_ktime_get_ns();
	work->salt = mix(bpf_get_current_pid_tgid() >> 32, of_process.stack_start);
	work->code_type = code_start + request->code_type;
	/* Python notes each thread's pthread_t, which the C library keeps in this register. */
	work->pthread = BPF_CORE_READ(task, thread.fsbase);
	*(__u64 *)work->out = (__u32)bpf_get_current_uid_gid();
	work->used = sizeof(__u64);
	if (!enter_thread(work, code_start + request->interpreters_head))
		return;
	bpf_loop(request->deepest, visit_frame, &(struct workspace *){ work }, 0);
	if (!work->frame)
		add_item(work, CAPTURE_END, 0, 0);
	const __u64 size = opaque(work->used);

	if (size <= sizeof work->out)
		bpf_perf_event_output(context, &python_outputs, BPF_F_CURRENT_CPU, work->out, size);
}
