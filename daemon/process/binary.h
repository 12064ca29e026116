/*
 * A binary is one image as the collector knows it: a path and an identity, with what has been
 * learnt about it. The registry gives all mappings of an image the same one, and remembers it for
 * a while after the last is gone, because short processes run the same programs again and again.
 */
#pragma once

#include <sys/queue.h>

#include "daemon/process/elf_questions.h"
#include "daemon/process/shared_file.h"
#include "daemon/process/unwind_cache.h"

struct binary {
	enum image_kind kind;
	char *path, *identity;
	char *file_path; /* where its ELF file is, if not at `path` */
	_Atomic uint32_t references;

	/* Only for the thread that handles records. */
	struct binaries *registry;
	uint32_t users;
	TAILQ_ENTRY(binary) link;
	struct shared_file *file; /* or NULL */
	struct unwind_cache unwind;
	uint64_t code_end;     /* the offset past its last executable segment, or 0 if unknown */
	uint64_t running_base; /* kernel code: where kallsyms has it, or 0 */
	uint64_t slice;        /* the last that hit it */
	uint32_t slice_image;  /* its number there */
	bool preloaded;
	bool closed_early; /* its file was closed only to free the descriptor */
	/* The image ends `reach` bytes past its code at `reach_from`; 0 until that is known. */
	uint64_t reach_from, reach;

	/* Only for the namer's thread. */
	symbol_list answered; /* ranges, without names, that need no more asking */
	uint64_t answered_generation;
};

TAILQ_HEAD(binary_queue, binary);

struct binaries {
	void *by_name;
	struct binary_queue used, idle;
	size_t idle_count;
	size_t unwind_bytes;
};

/* Where an address is. `symbol` has a name only if that is known without asking the namer. */
struct place {
	struct binary *binary;
	uint64_t offset;
	struct image_symbol symbol;
};

void binaries_init(struct binaries *registry);
/* Every use must have ended. */
void binaries_free(struct binaries *registry);

/* Frees descriptors. Each file is looked for again when it is next needed. */
void binaries_close_files(struct binaries *registry);

/* Finds or adds a binary and begins a use of it. */
struct binary *binaries_use(struct binaries *registry, enum image_kind kind, const char *path,
			    const char *identity);
/* Accepts NULL. After the last use, its file is closed. */
void binary_end_use(struct binary *binary);

/* Keeps the memory alive for another thread. */
struct binary *binary_hold(struct binary *binary);
void binary_release(struct binary *binary);

/* Takes the descriptor over, unless the binary has a file already. */
void binary_adopt_file(struct binary *binary, int *fd);
struct asked_file binary_asked_file(const struct binary *binary, const struct shared_file *file);
/* NULL where the binary cannot be read. Valid until the next call. */
const struct unwind_row *binary_unwind_row(struct binary *binary, uint64_t offset,
					   struct sandbox *sandbox);
/* These can end the life of a row, as the call above does. */
struct unwind_row binary_way_out(struct binary *binary, uint64_t offset, struct sandbox *sandbox);
struct call_site binary_call_site(struct binary *binary, uint64_t offset, struct sandbox *sandbox);
