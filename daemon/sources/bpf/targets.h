/*
 * Limits BPF programs to what is being profiled. A program includes targets.bpf.h and asks
 * current_is_target(); before loading it, pass these programs to programs_share_maps.
 */
#pragma once

#include "daemon/sources/bpf/programs.h"
#include "daemon/sources/source.h"

/* Children are followed from here on, until programs_close. */
bool targets_open(struct programs *targets, const struct live_options *options, struct error *err);
/* Says so if any could not be followed, because too many were alive. */
void targets_warn_of_missed(const struct programs *targets, struct collector *collector);
