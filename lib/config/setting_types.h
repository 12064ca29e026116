/* The kinds of value that a setting can have, each beside the type of its field. */
#pragma once

#include "lib/config/setting.h"

extern const struct setting_type flag_type;      /* bool */
extern const struct setting_type number_type;    /* uint64_t, from 0 to the row's `most` */
extern const struct setting_type text_type;      /* char * */
extern const struct setting_type repeated_type;  /* text_list */
extern const struct setting_type directory_type; /* char * */

/* Each of these serves the one field that it is named after. */
extern const struct setting_type events_type, separate_type, vmlinux_type, no_vmlinux_type,
	images_type, unwind_type, stack_size_type, processes_type, cgroup_type, cpus_type,
	max_size_type, locks_type, lock_sampling_type;
