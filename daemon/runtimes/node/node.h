/*
 * Node names its code only if it is asked to at its start. Its own flags for a perf map also start
 * a log in the working directory, or on standard output if that is not writable, and NODE_OPTIONS
 * may hold no flag that prevents it. So pcrecord has Node load an addon, which writes the map in a
 * temporary directory. The map is read like any other, by daemon/runtimes/jit.
 */
#pragma once

#include "daemon/runtimes/runtime.h"

/* This gives each interpreted function a frame, with an address of its own. */
#define NODE_FRAMES_FLAG "--interpreted-frames-native-stack"

extern const struct runtime_type node_runtime;

/*
 * Changes this process's environment for a command, unless the user asks for a map already. Only
 * that command and its descendants may be profiled afterwards.
 */
void node_ask_for_maps(char *const *command);
/* Where the addon would write, for the caller to free; NULL if no maps were asked for. */
char *node_map_path(uint32_t inner_pid);
/* Whether the process is Node, and should have begun a map of its own by this time. */
bool node_owes_map(const struct process *process, int64_t time);
/* What to do about a missing map. The flags that make Node write its own are to follow it. */
const char *node_remedy(void);
