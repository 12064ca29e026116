/*
 * Node names its code only in a perf map, which it writes only if it is started with a flag. So
 * pcrecord passes that to its command in NODE_OPTIONS, and this runtime removes the files that
 * result. The map itself is read like any other, by daemon/runtimes/jit.
 */
#pragma once

#include "daemon/runtimes/runtime.h"

/* The second gives each interpreted function a frame, with an address of its own. */
#define NODE_MAP_FLAGS "--perf-basic-prof --interpreted-frames-native-stack"

extern const struct runtime_type node_runtime;

/*
 * Changes this process's environment for a command, unless the user asks for a map already. Only
 * that command and its descendants may be profiled afterwards.
 */
void node_ask_for_maps(char *const *command);
bool node_runs_in(const struct process *process);
