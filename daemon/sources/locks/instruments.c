#include "daemon/sources/locks/instruments.h"

#include <errno.h>
#include <unistd.h>

#include "events/machine.h"
#include "lib/base/memory.h"

BPF_EMBED(lock_contention, "daemon/sources/locks/contention.bpf.o");
BPF_EMBED(lock_futexes, "daemon/sources/locks/futexes.bpf.o");
BPF_EMBED(lock_acquisitions, "daemon/sources/locks/acquisitions.bpf.o");

enum {
	USUAL_CAPACITY = 32768,
	LARGEST_CAPACITY = 1 << 22,
	LEAST_SLEEPERS = 16384,
	/* An LRU table sets this many entries aside for each CPU. */
	LRU_SPARE = 128,
	BATCH = 512,
};

static int map_fd(const struct instruments *instruments, const char *name)
{
	return programs_map_fd(&instruments->contention, name);
}

static void size_maps(const struct instruments *instruments)
{
	const uint32_t capacity = instruments->capacity;
	const uint32_t spare = LRU_SPARE * (programs_possible_cpus() + 1);
	const struct {
		const char *name;
		uint32_t entries;
	} sizes[] = {
		{ "totals_0", capacity },
		{ "totals_1", capacity },
		{ "sleepers", capacity > LEAST_SLEEPERS ? capacity : LEAST_SLEEPERS },
		{ "kernel_stacks", capacity / 4 + spare },
		{ "user_stacks", capacity / 16 + spare },
	};

	for (size_t i = 0; i < COUNT_OF(sizes); i++)
		bpf_map__set_max_entries(programs_map(&instruments->contention, sizes[i].name),
					 sizes[i].entries);
}

static bool load(struct instruments *instruments, const struct live_options *options,
		 struct error *err)
{
	if (!targets_open(&instruments->targets, options, err) ||
	    !programs_open(&instruments->contention, &lock_contention, "", err) ||
	    !programs_share_maps(&instruments->contention, &instruments->targets, err))
		return false;
	size_maps(instruments);
	return programs_load(&instruments->contention, err);
}

bool instruments_open(struct instruments *instruments, const struct live_options *options,
		      struct error *err)
{
	const uint64_t wanted =
		options->setup->buffer_size ? options->setup->buffer_size : USUAL_CAPACITY;

	instruments->capacity = wanted < LARGEST_CAPACITY ? (uint32_t)wanted : LARGEST_CAPACITY;
	instruments->control.most_named = instruments->capacity / 4;
	if (load(instruments, options, err))
		return instruments_set_sampling(instruments, options->setup->lock_sampling, err);
	if (libbpf_find_vmlinux_btf_id("contention_begin", BPF_TRACE_RAW_TP) == -ENOENT)
		fail(err, "this kernel lacks the lock:contention_begin tracepoint of Linux 5.19");
	return false;
}

void instruments_close(struct instruments *instruments)
{
	programs_close(&instruments->acquisitions);
	programs_close(&instruments->futexes);
	programs_close(&instruments->contention);
	programs_close(&instruments->targets);
}

static bool send_control(const struct instruments *instruments, struct error *err)
{
	return programs_write_entry(&instruments->contention, "control", &instruments->control) ||
	       fail_errno(err, "cannot set the lock programs' parameters");
}

bool instruments_set_sampling(struct instruments *instruments, struct lock_sampling sampling,
			      struct error *err)
{
	instruments->control.threshold_ns = sampling.threshold_ns;
	instruments->control.acquire_rate = sampling.acquire_rate;
	instruments->control.contention_rate = sampling.contention_rate;
	return send_control(instruments, err);
}

bool instruments_watch_contention(struct instruments *instruments, struct error *err)
{
	instruments->control.epoch++;
	return send_control(instruments, err) && programs_attach(&instruments->contention, err);
}

/* Attaches programs that use the tables of those for contention, loading them if need be. */
static bool watch(struct instruments *instruments, struct programs *programs,
		  const struct embedded_object *object, const char *prefix, struct error *err)
{
	const bool loaded =
		programs->object || (programs_open(programs, object, prefix, err) &&
				     programs_share_maps(programs, &instruments->contention, err) &&
				     programs_load(programs, err));

	if (loaded && programs_attach(programs, err))
		return true;
	programs_close(programs);
	return false;
}

bool instruments_watch_futexes(struct instruments *instruments, struct error *err)
{
	return watch(instruments, &instruments->futexes, &lock_futexes, "", err);
}

static struct lock_status read_status(const struct instruments *instruments)
{
	struct lock_status status = { 0 };

	programs_read_entry(&instruments->contention, "status", &status);
	return status;
}

/* Attaching takes many spin locks, so probes that work have fired by the time it is done. */
static bool watch_spin_locks(struct instruments *instruments, const char *kind, struct error *err)
{
	if (!watch(instruments, &instruments->acquisitions, &lock_acquisitions, kind, err))
		return false;
	const struct lock_status status = read_status(instruments);

	if (status.saw_acquire && status.saw_release)
		return true;
	programs_close(&instruments->acquisitions);
	return fail(err, "probes on the spin-lock functions never fire");
}

bool instruments_watch_acquisitions(struct instruments *instruments, struct error *err)
{
	const char *kind = getenv("PCPROF_LOCK_PROBES");

	if ((!kind || strcmp(kind, "kprobe") != 0) && watch_spin_locks(instruments, "fentry", err))
		return true;
	if (!access(PMU_DIRECTORY "/kprobe", F_OK))
		return watch_spin_locks(instruments, "kprobe", err);
	return fail(err,
		    "this kernel allows neither fentry nor kprobes on its spin-lock functions");
}

void instruments_detach(struct instruments *instruments)
{
	const int sleepers = map_fd(instruments, "sleepers");
	uint64_t waiter;

	programs_detach(&instruments->acquisitions);
	programs_detach(&instruments->futexes);
	programs_detach(&instruments->contention);
	/* The ends of the waits that are under way will not be seen, so they are forgotten. */
	while (!bpf_map_get_next_key(sleepers, NULL, &waiter))
		if (bpf_map_delete_elem(sleepers, &waiter))
			break;
}

void instruments_set_aside(struct instruments *instruments)
{
	if (instruments->set_aside)
		return;
	instruments->set_aside = true;
	instruments->control.side = !instruments->control.side;
	send_control(instruments, NULL);
}

void instruments_drain(struct instruments *instruments,
		       void (*take)(void *context, const struct lock_entry *entry), void *context)
{
	instruments_set_aside(instruments);
	const int full = map_fd(instruments, instruments->control.side ? "totals_0" : "totals_1");
	AUTO_FREE struct lock_key *keys = xcalloc(BATCH, sizeof *keys);
	AUTO_FREE struct lock_totals *totals = xcalloc(BATCH, sizeof *totals);
	uint32_t place = 0;

	instruments->set_aside = false;
	for (int result = 0; !result;) {
		uint32_t count = BATCH;

		result = bpf_map_lookup_and_delete_batch(full, &place, &place, keys, totals, &count,
							 NULL);
		/* The last batch ends in ENOENT. */
		for (uint32_t i = 0; i < count && (!result || result == -ENOENT); i++)
			take(context, &(struct lock_entry){ keys[i], totals[i] });
	}
}

uint64_t instruments_lost(const struct instruments *instruments)
{
	return read_status(instruments).lost;
}

bool instruments_kernel_stack(const struct instruments *instruments, uint64_t hash,
			      struct kernel_stack *stack)
{
	return !bpf_map_lookup_elem(map_fd(instruments, "kernel_stacks"), &hash, stack);
}

bool instruments_user_stack(const struct instruments *instruments, uint64_t hash,
			    struct user_stack *stack)
{
	return !bpf_map_lookup_elem(map_fd(instruments, "user_stacks"), &hash, stack);
}
