#include "daemon/sources/bpf/targets.h"

#include <sys/stat.h>

#include "daemon/process/cgroup.h"
#include "daemon/sources/bpf/target_scope.h"
#include "lib/base/file.h"

BPF_EMBED(target_filter, "daemon/sources/bpf/targets.bpf.o");

/* The kernel gives the first PID namespace this inode. */
#define FIRST_PID_NAMESPACE 0xeffffffcU

static uint32_t own_pid_namespace(void)
{
	struct stat status;

	return stat("/proc/self/ns/pid", &status) || status.st_ino == FIRST_PID_NAMESPACE
		       ? 0
		       : (uint32_t)status.st_ino;
}

static bool set_cgroup(const struct programs *targets, const char *cgroup, struct error *err)
{
	AUTO_CLOSE int fd = cgroup_open(cgroup, err);

	if (fd < 0)
		return false;
	return programs_write_entry(targets, "target_cgroup", &fd) ||
	       fail_errno(err, "BPF can follow only a version 2 cgroup, and refused %s", cgroup);
}

bool targets_open(struct programs *targets, const struct live_options *options, struct error *err)
{
	const struct target_scope scope = {
		.filter = options->scope == SCOPE_SYSTEM   ? TARGET_EVERYONE
			  : options->scope == SCOPE_CGROUP ? TARGET_CGROUP
							   : TARGET_LISTED,
		.pid_namespace = own_pid_namespace(),
	};
	const uint8_t present = 1;

	if (!programs_open(targets, &target_filter, "follow_", err) || !programs_load(targets, err))
		return false;
	if (!programs_write_entry(targets, "target_scope", &scope))
		return fail_errno(err, "cannot set the BPF target filter");
	if (scope.filter != TARGET_LISTED)
		return scope.filter == TARGET_EVERYONE || set_cgroup(targets, options->setup->cgroup, err);
	VECTOR_EACH(pid, &options->pids)
		if (bpf_map_update_elem(programs_map_fd(targets, "target_pids"), pid, &present,
					BPF_ANY))
			return fail_errno(err, "cannot add process %u to the BPF target filter",
					  *pid);
	return programs_attach(targets, err);
}

void targets_warn_of_missed(const struct programs *targets, struct collector *collector)
{
	struct target_scope scope;

	if (programs_read_entry(targets, "target_scope", &scope) && scope.missed)
		collector_warn(collector,
			       "too many processes were alive for lock and path probes to "
			       "follow them all. Profile their cgroup with --cgroup");
}
