/* The BPF programs that are loaded now. Unlike kallsyms, this is quick and gives their sizes. */
#pragma once

#include <stdint.h>

#include "lib/base/vector.h"

#define BPF_NAME_PREFIX "bpf_prog_"

enum {
	/* The prefix and the hash of the code, with which the kernel's own name starts too. */
	BPF_TAGGED_LENGTH = sizeof BPF_NAME_PREFIX - 1 + 16
};

struct bpf_function {
	uint64_t start, size;
	char name[BPF_TAGGED_LENGTH + 17]; /* the kernel's may go on for longer */
};

typedef VECTOR(struct bpf_function) bpf_function_list;

/* Adds none without CAP_SYS_ADMIN, or where addresses are hidden. */
void loaded_bpf_list(bpf_function_list *functions);
