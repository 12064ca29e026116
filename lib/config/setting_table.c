/* Every setting, one row each. Keys and labels are opcontrol's wherever it has the setting. */
#include "lib/base/memory.h"
#include "lib/config/setting_types.h"

#define FIELD(name, kind) .offset = offsetof(struct setup, name), .type = &(kind)

enum {
	MOST_BUFFERED_SAMPLES = 1 << 26
};

/* clang-format off */
const struct setting setting_table[] = {
	/* pcontrol reads --session-dir itself, because it can also apply to one command alone. */
	{ FIELD(directory, directory_type), .key = DAEMONRC_SESSION_DIR },
	{ FIELD(next_directory, directory_type), .key = "NEXT_SESSION_DIR" },

	{ FIELD(events, events_type), .key = "CHOSEN_EVENTS_", .label = "Event",
	  .option = "event", .argument = "SPEC", .pcontrol_letter = 'e', .pcontrol_only = true,
	  .help = "NAME[:COUNT[:UNITMASK[:KERNEL[:USER]]]] or default; repeatable" },

	{ FIELD(separate, separate_type), .label = "Separate options",
	  .option = "separate", .argument = "none|library|kernel|thread|cpu|all",
	  .pcontrol_letter = 'p', .pcontrol_only = true,
	  .help = "what to keep apart, as a list; the default is library" },

	{ FIELD(vmlinux, vmlinux_type), .key = "VMLINUX", .label = "vmlinux file",
	  .unset = "none (using kallsyms)",
	  .option = "vmlinux", .argument = "FILE", .pcrecord_letter = 'k',
	  .help = "take kernel names from FILE instead of kallsyms" },

	{ FIELD(no_vmlinux, no_vmlinux_type),
	  .option = "no-vmlinux", .pcontrol_only = true,
	  .help = "use kallsyms, and call the kernel no-vmlinux" },

	{ FIELD(images, images_type), .key = "IMAGE_FILTER", .label = "Image filter",
	  .unset = "none",
	  .option = "image", .argument = "LIST", .pcontrol_letter = 'i', .pcontrol_only = true,
	  .help = "keep only samples in these programs and libraries, or all" },

	{ FIELD(stack_depth, number_type), .most = DEEPEST_STACK,
	  .key = "CALLGRAPH", .label = "Call-graph depth", .unset = "0",
	  .option = "callgraph", .argument = "DEPTH", .pcontrol_letter = 'c', .pcontrol_only = true,
	  .help = "record call stacks, up to 1024 deep; 0 turns them off" },

	{ FIELD(wall, flag_type), .key = "WALL", .label = "Wall clock",
	  .option = "wall", .negation = "no-wall",
	  .help = "account for all elapsed time, waiting included, with call stacks" },

	{ FIELD(buffer_size, number_type), .most = MOST_BUFFERED_SAMPLES,
	  .key = "BUF_SIZE", .label = "Buffer size",
	  .option = "buffer-size", .argument = "N", .section = SECTION_STORAGE,
	  .help = "samples that all buffers hold" },

	{ FIELD(buffer_watershed, number_type), .most = MOST_BUFFERED_SAMPLES,
	  .key = "BUF_WATERSHED", .label = "CPU buffer watershed",
	  .option = "buffer-watershed", .argument = "N", .section = SECTION_STORAGE,
	  .help = "samples of room that are left when the collector wakes" },

	{ FIELD(cpu_buffer_size, number_type), .most = MOST_BUFFERED_SAMPLES,
	  .key = "CPU_BUF_SIZE", .label = "CPU buffer size",
	  .option = "cpu-buffer-size", .argument = "N", .section = SECTION_STORAGE,
	  .help = "samples that each CPU's buffer holds" },

	{ FIELD(unwind, unwind_type), .key = "UNWIND", .label = "Unwinding",
	  .option = "unwind", .argument = "auto|fp",
	  .help = "walk stacks with unwind tables (auto, the default) or frame pointers alone" },

	{ FIELD(stack_size, stack_size_type), .key = "STACK_SIZE", .label = "Stack size",
	  .option = "stack-size", .argument = "SIZE",
	  .help = "bytes of stack to copy with each sample, at most 64k" },

	{ FIELD(processes, processes_type), .key = "PIDS", .label = "Processes",
	  .option = "pid", .argument = "LIST", .pcrecord_letter = 'p',
	  .help = "profile only these running processes and their descendants" },

	{ FIELD(cgroup, cgroup_type), .key = "CGROUP", .label = "Cgroup",
	  .option = "cgroup", .argument = "PATH",
	  .help = "profile only this cgroup and those below it" },

	{ FIELD(cpus, cpus_type), .key = "CPUS", .label = "CPUs",
	  .option = "cpu", .argument = "LIST", .pcrecord_letter = 'C',
	  .help = "sample only on these CPUs, such as 0,2-3" },

	{ FIELD(command_lines, flag_type), .key = "COMMAND_LINES", .label = "Command lines",
	  .option = "command-lines", .negation = "no-command-lines",
	  .help = "keep the arguments of every process, which may hold secrets" },

	{ FIELD(group, text_type), .key = "GROUP", .label = "Group",
	  .option = "group", .argument = "NAME", .section = SECTION_STORAGE,
	  .help = "let this group read the session" },

	{ FIELD(max_size, max_size_type), .key = "MAX_SIZE", .label = "Maximum size",
	  .option = "max-size", .argument = "SIZE", .section = SECTION_STORAGE,
	  .help = "coarsen, then drop, old samples to stay under this size; default 1G" },

	{ FIELD(paths, repeated_type), .key = "PATH_", .label = "Path",
	  .option = "path", .argument = "SPEC", .section = SECTION_PROBES,
	  .help = "count and time FUNCTION, FILE:FUNCTION or NAME,begin=MARKER,end=MARKER; "
		  "repeatable" },

	{ FIELD(locks, locks_type), .key = "LOCKS", .label = "Lock profiling",
	  .option = "locks", .negation = "no-locks", .section = SECTION_PROBES,
	  .help = "also measure lock contention" },

	/* --status shows this one below the line for --locks. */
	{ FIELD(lock_sampling, lock_sampling_type), .key = "LOCK_SAMPLE",
	  .option = "lock-sample", .argument = "T,A,C", .section = SECTION_PROBES,
	  .help = "ignore waits under T ns; sample one in A uncontended acquisitions (0: none) and "
		  "one in C contended ones; default 1,1000,1" },
};
/* clang-format on */

const size_t setting_count = COUNT_OF(setting_table);
