#include "daemon/sources/bpf/targets.h"

#include <errno.h>

#include "daemon/process/cgroup.h"
#include "daemon/process/descent.h"
#include "daemon/sources/bpf/kernel_types.h"
#include "daemon/sources/bpf/sample_filter.h"
#include "daemon/sources/bpf/target_scope.h"
#include "lib/base/file.h"
#include "lib/base/tasks.h"

BPF_EMBED(target_filter, "daemon/sources/bpf/targets.bpf.o");

#define CAPTURER "python_and_target_samples"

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

/* Unless it is wanted, the part that copies Python frames is left out, and its maps are tiny. */
static bool choose_python(struct programs *targets, bool is_wanted)
{
	struct bpf_program *program = bpf_object__find_program_by_name(targets->object, CAPTURER);
	const uint32_t cpus = is_wanted ? programs_possible_cpus() : 1;

	if (!program)
		return !is_wanted;
	bpf_program__set_autoload(program, is_wanted);
	bpf_map__set_max_entries(programs_map(targets, "python_workspaces"), cpus);
	bpf_map__set_max_entries(programs_map(targets, "python_outputs"), cpus);
	if (!is_wanted)
		bpf_map__set_max_entries(programs_map(targets, "python_requests"), 1);
	return true;
}

static bool open_targets(struct programs *targets, const struct live_options *options,
			 bool with_python, struct error *err)
{
	const struct target_scope scope = {
		.filter = options->scope == SCOPE_SYSTEM   ? TARGET_EVERYONE
			  : options->scope == SCOPE_CGROUP ? TARGET_CGROUP
							   : TARGET_LISTED,
		.pid_namespace = tasks_pid_namespace(),
	};
	AUTO_CLOSE int types = kernel_types_for(&target_filter);
	AUTO_FREE char *path = types >= 0 ? xasprintf("/proc/self/fd/%d", types) : NULL;

	if (!programs_open_with_types(targets, &target_filter, "", path, err) ||
	    !choose_python(targets, with_python) || !programs_load(targets, err))
		return false;
	if (!programs_write_entry(targets, "target_scope", &scope))
		return fail_errno(err, "cannot set the BPF target filter");
	if (scope.filter != TARGET_LISTED)
		return scope.filter == TARGET_EVERYONE ||
		       set_cgroup(targets, options->setup->cgroup, err);
	return programs_attach(targets, err) && add_family(targets, options, err);
}

bool targets_open(struct programs *targets, const struct live_options *options, struct error *err)
{
	return open_targets(targets, options, false, err);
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
	struct capture_channel captures;
	bool has_captures;
};

struct sample_filter *sample_filter_open(const struct live_options *options, bool with_captures)
{
	struct sample_filter *filter = xcalloc(1, sizeof *filter);
	struct live_options filtered = *options;
	struct error err;

	/* The events of a cgroup need no help to keep to it. */
	if (!live_has_targets(options))
		filtered.scope = SCOPE_SYSTEM;
	filter->has_captures = with_captures;
	if (!open_targets(&filter->targets, &filtered, with_captures, &err)) {
		sample_filter_close(filter);
		return NULL;
	}
	if (with_captures)
		filter->captures.requests = programs_map_fd(&filter->targets, "python_requests");
	return filter;
}

int sample_filter_program(const struct sample_filter *filter, bool with_captures)
{
	return bpf_program__fd(bpf_object__find_program_by_name(
		filter->targets.object,
		with_captures && filter->has_captures ? CAPTURER : "keep_target_samples"));
}

struct capture_channel *sample_filter_captures(struct sample_filter *filter)
{
	return filter && filter->has_captures ? &filter->captures : NULL;
}

bool sample_filter_set_output(const struct sample_filter *filter, uint32_t cpu, int event)
{
	return !bpf_map_update_elem(programs_map_fd(&filter->targets, "python_outputs"), &cpu,
				    &event, BPF_ANY);
}

int sample_filter_link(const struct sample_filter *filter, int event)
{
	return bpf_link_create(sample_filter_program(filter, true), event, BPF_PERF_EVENT, NULL);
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
