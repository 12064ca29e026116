/* What to collect and how: the settings that pcontrol stores and pcrecord takes for one run. */
#pragma once

#include "lib/base/parse.h"
#include "lib/base/text.h"
#include "lib/config/process_id.h"
#include "lib/config/sampling.h"
#include "lib/store/writer.h"

/* Each field has a row in setting_table.c. A string that is not set is NULL. */
struct setup {
	char *directory;
	char *next_directory; /* takes over once no daemon runs in `directory` */
	text_list events;
	uint32_t separate;
	uint64_t stack_depth, stack_size;
	enum unwind_method unwind;
	char *vmlinux;
	bool no_vmlinux;
	text_list images;
	uint64_t buffer_size, buffer_watershed, cpu_buffer_size;
	process_id_list processes;
	char *cgroup;
	number_list cpus; /* empty for all */
	bool command_lines;
	char *group;
	uint64_t max_size;
	bool wall;
	bool locks;
	struct lock_sampling lock_sampling;
	text_list paths;
};

/* The defaults, which own no memory. */
struct setup setup_default(void);
void setup_free(struct setup *setup);

/* The directory in force, for the caller to free. */
char *setup_directory(const struct setup *setup);
/* Who may read the sessions, and their size limit. */
bool setup_store_options(const struct setup *setup, struct session_options *options,
			 struct error *err);

/* The pids alone, with commas between them, for the caller to free. */
char *setup_pids_text(const struct setup *setup);
