/*
 * Python calls for a sample that came without its frames.
 *
 * There are only the sample's registers and its copy of the C stack. For each native
 * frame of the interpreter's loop, they say which bytecode was running (match.h). They do not hold
 * the code's name nor, from 3.11, its Python callers, which are on the heap and have changed by the
 * time that the sample is handled. So a watcher in a sandbox keeps looking at the program's frames
 * (watcher.h), and each sample takes its callers from the nearest look that agrees with it
 * (history.h). If none does, the stack gets a gap, which reports show as truncated.
 *
 * Only a sandbox parses the program's memory, and each user's programs have a watcher of their own.
 */
#pragma once

#include "daemon/runtimes/python/program.h"

/* Keeps the sample's thread watched, and the history up to date. */
void watching_note_sample(struct program *program, const struct native_stack *stack,
			  bool is_waiting);
/* The stack must have a frame in the interpreter's loop. */
struct stack_timing watching_add_calls(struct program *program, const struct native_stack *stack,
				       bool is_waiting, source_calls *calls);
