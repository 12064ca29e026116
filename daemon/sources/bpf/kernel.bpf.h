/*
 * What every BPF program starts with. The kernel's structures are declared with only the fields
 * that are used; libbpf finds their real offsets in the running kernel's BTF.
 */
#pragma once

#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#define KERNEL_STRUCT __attribute__((preserve_access_index))

/* The kernel keeps its tracing helpers for programs whose licence is compatible with its own. */
char program_license[] SEC("license") = "Dual MIT/GPL";

struct ns_common {
	unsigned int inum;
} KERNEL_STRUCT;

struct pid_namespace {
	struct ns_common ns;
} KERNEL_STRUCT;

struct upid {
	int nr;
	struct pid_namespace *ns;
} KERNEL_STRUCT;

struct pid {
	unsigned int level;
	struct upid numbers[1];
} KERNEL_STRUCT;

struct task_struct {
	int pid, tgid;
	struct task_struct *group_leader;
	struct pid *thread_pid;
} KERNEL_STRUCT;

#if defined(__TARGET_ARCH_x86)
#define USER_CODE_64 0x33 /* in cs */

struct pt_regs {
	unsigned long bx, bp, sp, ip, di, si, dx, orig_ax, cs;
} KERNEL_STRUCT;

static __always_inline bool in_system_call(const struct pt_regs *user)
{
	return (long)user->orig_ax >= 0;
}

/* The four that unwinding needs, in perf's order. The last two are always sp and pc. */
static __always_inline void read_unwind_registers(const struct pt_regs *user, __u64 *registers)
{
	registers[0] = user->bx;
	registers[1] = user->bp;
	registers[2] = user->sp;
	registers[3] = user->ip;
}
#elif defined(__TARGET_ARCH_arm64)
struct pt_regs {
	__u64 regs[31], sp, pc, pstate;
	__s32 syscallno;
} KERNEL_STRUCT;

static __always_inline bool in_system_call(const struct pt_regs *user)
{
	return user->syscallno >= 0;
}

static __always_inline void read_unwind_registers(const struct pt_regs *user, __u64 *registers)
{
	registers[0] = user->regs[29];
	registers[1] = user->regs[30];
	registers[2] = user->sp;
	registers[3] = user->pc;
}
#else
#error "BPF probes are written for x86-64 and arm64: configure --without-bpf"
#endif

/* Defines a map. The arguments that follow its name are its type, size, key and value. */
#define BPF_TABLE(name, kind, entries, key_type, value_type)                                       \
	struct {                                                                                   \
		__uint(type, BPF_MAP_TYPE_##kind);                                                 \
		__uint(max_entries, entries);                                                      \
		__type(key, key_type);                                                             \
		__type(value, value_type);                                                         \
	} name SEC(".maps")

/* The one entry of an array. */
static __always_inline void *only_entry(void *array)
{
	const __u32 zero = 0;

	return bpf_map_lookup_elem(array, &zero);
}
