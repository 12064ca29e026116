/*
 * Owners: the threads, processes, CPUs or states among which --by divides a profile. Without --by,
 * an owner is a CPU or thread that was separated when it was recorded.
 */
#pragma once

#include "report/profile/profile.h"

#define UNKNOWN_OWNER "(unknown)"

/* Whatever does not tell owners apart is NULL or TALLY_NONE. Text is in the profile's pool. */
struct owner {
	struct owner_key {
		const char *run; /* its UUID: an id means something only within one run */
		const char *application, *thread, *command;
		uint32_t tgid, tid, process_birth, thread_birth, cpu, state;
	} key;
	/* A thread or process can change these. It is shown with those that had most samples. */
	struct owner_names {
		const char *application, *thread, *command, *command_line;
	} names;
	uint32_t image;   /* the application's */
	uint64_t samples; /* taken under those names */
};

/* The owner of everything in a profile that is not divided. */
struct owner owner_of_everything(void);
/* The bits of enum session_part that are needed to divide by these. */
uint32_t owners_parts_to_read(uint32_t by);
/* Fills in the profile's `owners` and `task_owners` from its samples, if there is a --by. */
void owners_build(struct profile *profile);

/* The task must be that of a sample. */
struct owner profile_task_owner(const struct profile *profile, uint32_t task);
/* By names, and then by ids. */
int owner_compare(const struct owner *a, const struct owner *b);
/* For where there is no room for columns: "worker/4242 io". The caller frees it. */
char *owner_label(const struct owner *owner, uint32_t by);
