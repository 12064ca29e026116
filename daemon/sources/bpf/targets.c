#include "daemon/sources/bpf/targets.h"

#include <errno.h>

#include "daemon/process/cgroup.h"
#include "daemon/process/descent.h"
#include "daemon/sources/bpf/sample_filter.h"
#include "daemon/sources/bpf/target_scope.h"
#include "lib/base/file.h"
#include "lib/base/tasks.h"

BPF_EMBED(target_filter, "daemon/sources/bpf/targets.bpf.o");

enum {
	MOST_FAMILY_SCANS = 6
};

static bool set_cgroup(const struct programs *targets, const char *cgroup, struct error *err)
{
	AUTO_CLOSE int fd = cgroup_open(cgroup, err);

	if (fd < 0)
		return false;
	return programs_write_entry(targets, "target_cgroup", &fd) ||
	       fail_errno(err, "BPF can follow only a version 2 cgroup, and refused %s", cgroup);
}

/*
 * Forks are being followed by now, but only those of listed processes. So the family is listed
 * again until it has no new member.
 */
static bool add_family(const struct programs *targets, const struct live_options *options,
		       struct error *err)
{
	const int listed = programs_map_fd(targets, "target_pids");
	const uint8_t present = 1;
	bool added = true;

	for (uint32_t scan = 0; added && scan < MOST_FAMILY_SCANS; scan++) {
		AUTO_VECTOR number_list family = { 0 };

		added = false;
		descent_list_family(&options->pids, &family);
		VECTOR_EACH(pid, &family) {
			if (!bpf_map_update_elem(listed, pid, &present, BPF_NOEXIST))
				added = options->scope != SCOPE_COMMAND;
			else if (errno != EEXIST)
				return fail_errno(err,
						  "cannot add process %u to the BPF target filter",
						  *pid);
		}
	}
	return true;
}

bool targets_open(struct programs *targets, const struct live_options *options, struct error *err)
{
	const struct target_scope scope = {
		.filter = options->scope == SCOPE_SYSTEM   ? TARGET_EVERYONE
			  : options->scope == SCOPE_CGROUP ? TARGET_CGROUP
							   : TARGET_LISTED,
		.pid_namespace = tasks_pid_namespace(),
	};

	if (!programs_open(targets, &target_filter, "", err) || !programs_load(targets, err))
		return false;
	if (!programs_write_entry(targets, "target_scope", &scope))
		return fail_errno(err, "cannot set the BPF target filter");
	if (scope.filter != TARGET_LISTED)
		return scope.filter == TARGET_EVERYONE ||
		       set_cgroup(targets, options->setup->cgroup, err);
	return programs_attach(targets, err) && add_family(targets, options, err);
}

void targets_warn_of_missed(const struct programs *targets, struct collector *collector)
{
	struct target_scope scope;

	if (programs_read_entry(targets, "target_scope", &scope) && scope.missed)
		collector_warn(collector, "too many processes were alive at once to "
					  "follow them all. Profile their cgroup with --cgroup");
}

struct sample_filter {
	struct programs targets;
};

struct sample_filter *sample_filter_open(const struct live_options *options)
{
	struct sample_filter *filter = xcalloc(1, sizeof *filter);
	struct error err;

	if (targets_open(&filter->targets, options, &err))
		return filter;
	sample_filter_close(filter);
	return NULL;
}

int sample_filter_program(const struct sample_filter *filter)
{
	return bpf_program__fd(
		bpf_object__find_program_by_name(filter->targets.object, "keep_target_samples"));
}

void sample_filter_check(const struct sample_filter *filter, struct collector *collector)
{
	if (filter)
		targets_warn_of_missed(&filter->targets, collector);
}

void sample_filter_close(struct sample_filter *filter)
{
	if (filter)
		programs_close(&filter->targets);
	free(filter);
}
