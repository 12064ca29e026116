/* BPF programs that are embedded in the collector: loading, attaching, and explaining refusals. */
#pragma once

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "lib/base/error.h"
#include "lib/base/vector.h"

struct embedded_object {
	const char *name;
	const char *start, *end;
};

/* Defines `name`, a struct embedded_object that holds the file at `path` in the build tree. */
#define BPF_EMBED(name, path)                                                                      \
	__asm__(".pushsection .rodata\n.balign 8\n" #name "_start:\n.incbin \"" path "\"\n" #name  \
		"_end:\n.popsection");                                                             \
	extern const char name##_start[] __attribute__((visibility("hidden")));                    \
	extern const char name##_end[] __attribute__((visibility("hidden")));                      \
	static const struct embedded_object name = { #name, name##_start, name##_end }

/* All zeroes is closed. */
struct programs {
	struct bpf_object *object;
	VECTOR(struct bpf_link *) links;
};

/* Selects the programs whose names begin with `prefix`. Set the maps' sizes before loading. */
bool programs_open(struct programs *programs, const struct embedded_object *embedded,
		   const char *prefix, struct error *err);
/* The same, with the path of a file that stands in for the kernel's types until it is loaded. */
bool programs_open_with_types(struct programs *programs, const struct embedded_object *embedded,
			      const char *prefix, const char *kernel_types, struct error *err);
/* Before loading: takes over those of `owner`'s maps that have the same names. */
bool programs_share_maps(struct programs *programs, const struct programs *owner,
			 struct error *err);
/* A refusal names the privilege or kernel feature that is missing. */
bool programs_load(struct programs *programs, struct error *err);
void programs_close(struct programs *programs);

/*
 * Attaches the selected programs where their sections say, in the source's order, or none. Programs
 * for perf events are left to the owners of those events.
 */
bool programs_attach(struct programs *programs, struct error *err);
/* Keeps the result of a bpf_program__attach_ call, or explains its failure to attach to `what`. */
bool programs_keep_link(struct programs *programs, struct bpf_link *link, const char *what,
			struct error *err);
/* In the reverse order. */
void programs_detach(struct programs *programs);

/* These are for names that the object is known to hold. */
struct bpf_map *programs_map(const struct programs *programs, const char *name);
int programs_map_fd(const struct programs *programs, const char *name);
/* The one entry of an array. A failure sets errno. */
bool programs_read_entry(const struct programs *programs, const char *name, void *value);
bool programs_write_entry(const struct programs *programs, const char *name, const void *value);

/* How many values an entry of a per-CPU map has. */
uint32_t programs_possible_cpus(void);
