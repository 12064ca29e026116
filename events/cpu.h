/* This machine's processors. */
#pragma once

#include <stdint.h>

#include "lib/base/parse.h"

/* The model, for the caller to free. */
char *cpu_name(void);
/* The rated speed, without turbo, or else an estimate of it. */
uint32_t cpu_mhz(void);
/* Whether a hypervisor announces itself. */
bool cpu_is_virtual(void);
/* Appends the online CPUs, ascending. There may be gaps. */
bool cpu_online(number_list *cpus, struct error *err);
