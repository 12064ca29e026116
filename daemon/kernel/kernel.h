/* Kernel addresses: which image each is in, at what offset, and under what name. */
#pragma once

#include "daemon/kernel/kallsyms.h"
#include "daemon/kernel/loaded_bpf.h"
#include "daemon/kernel/running.h"
#include "daemon/process/address_map.h"

/* How the name of the kernel's map starts in a recording. */
#define RECORDED_KERNEL "[kernel.kallsyms]"

/* The fields down to `same_host` are the owner's to fill in; the rest start as zeroes. */
struct kernel {
	struct binaries *binaries;
	struct warnings *warnings;
	struct kallsyms kallsyms; /* only `path` */
	const char *name;         /* of the kernel's own image */
	bool live, same_host;

	struct binary *core;
	uint64_t base; /* of _stext, as the samples have it; 0 if that is hidden */
	uint64_t start, end;
	bool located;
	address_map modules, generated;
	module_list running;
	int64_t modules_checked;
	uint64_t module_changes;
	bpf_function_list unnamed_bpf; /* not yet in `generated`; the size of a removed one is 0 */
	int64_t bpf_listed;
	bool knows_older_generated;
	bool missed_records; /* the owner sets it when records are lost */
};

void kernel_free(struct kernel *kernel);
/* Prepares for kernel samples: warns now if addresses are hidden, and else starts to read names. */
void kernel_check_visible(struct kernel *kernel);
/* Waits for the symbols that the call above began to read, if it did. */
void kernel_finish_reading(struct kernel *kernel);
/* Takes names from the file and not from kallsyms. */
bool kernel_use_vmlinux(struct kernel *kernel, const char *path, struct error *err);

/* A recording's map of the kernel or a module; `offset` is the record's. */
void kernel_map(struct kernel *kernel, struct map_source *source, uint64_t offset);
/* Generated code, such as a BPF program, has come or gone. */
void kernel_note_symbol(struct kernel *kernel, const struct record *record);
/*
 * Call it when sampling starts. It lists the generated code, which may be gone by its first sample.
 */
void kernel_scan_generated(struct kernel *kernel);

/* The binary is NULL for an address in nothing known. The name lasts until the next call. */
struct place kernel_place(struct kernel *kernel, uint64_t address);
/* Whether a CPU with nothing to run is waiting there, and not handling an interrupt. */
bool kernel_is_idle_loop(struct kernel *kernel, uint64_t address);
/* Grows when a module has come or gone. */
uint64_t kernel_module_changes(struct kernel *kernel);
/* From kallsyms, whatever the source of other names. */
bool kernel_find_function(struct kernel *kernel, uint64_t address, struct kallsyms_symbol *symbol);
bool kernel_find_variable(struct kernel *kernel, uint64_t address, struct kallsyms_symbol *symbol);
