/*
 * The few of the kernel's types that one BPF object uses.
 *
 * To place a program's fields, libbpf reads and searches all of the kernel's types, which takes
 * longer than the rest of starting a recording. The answer lasts until the next boot, so it is
 * cached.
 */
#pragma once

#include "daemon/sources/bpf/programs.h"

/*
 * The descriptor of a BTF file that has the object's structures as this kernel lays them out.
 * Negative if none can be made, as when the kernel has no BTF.
 */
int kernel_types_for(const struct embedded_object *embedded);
