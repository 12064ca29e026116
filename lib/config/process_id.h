/* A process, told apart from any later one that is given its pid, also after a reboot. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "lib/base/vector.h"

struct process_id {
	uint32_t pid;
	uint64_t birth; /* made from the boot ID and the start time; stored in daemonrc */
};

typedef VECTOR(struct process_id) process_id_list;

/* False if there is no such process, or it has ended. */
bool process_id_of(uint32_t pid, struct process_id *id);
bool process_id_alive(struct process_id id);

/* Whether a signal or a debugger has stopped it. */
bool process_is_stopped(pid_t pid);
/* If the process has been killed, waits until it has let go of its files. */
void process_outwait(pid_t pid);
/* A descriptor that becomes readable once the process has ended, or -1. */
int process_watch(pid_t pid);
