/* The running kernel and its modules, from procfs and sysfs. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/base/error.h"
#include "lib/base/vector.h"

struct running_module {
	char name[64];
	uint64_t start, size;
};

typedef VECTOR(struct running_module) module_list;

/* Ascending, and without those whose address is hidden. Unused bytes are zero. */
void running_modules(module_list *modules);
/* Hex, or "", for the caller to free. A NULL module means the kernel itself. */
char *running_build_id(const char *module);
/* The descriptor, or -1 unless the file is the running kernel's. */
int running_open_vmlinux(const char *path, struct error *err);
/* Fails unless the file is the running kernel's vmlinux. */
bool running_check_vmlinux(const char *path, struct error *err);
