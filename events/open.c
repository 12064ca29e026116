#include "events/open.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"

#ifndef CAP_PERFMON
#define CAP_PERFMON 38
#endif

int event_open(const struct perf_event_attr *attr, int32_t pid, int32_t cpu, uint64_t flags)
{
	/* A copy, because the kernel writes its own size back when it finds ours too large. */
	struct perf_event_attr sized = *attr;

	sized.size = sizeof sized;
	return (int)syscall(SYS_perf_event_open, &sized, pid, cpu, -1,
			    flags | PERF_FLAG_FD_CLOEXEC);
}

static bool has_capability(uint32_t capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	return !syscall(SYS_capget, &header, sets) &&
	       sets[CAP_TO_INDEX(capability)].effective & 1U << capability % 32;
}

struct event_access event_access(void)
{
	return (struct event_access){
		.paranoid = (int32_t)file_read_integer("/proc/sys/kernel/perf_event_paranoid", 2),
		.admin = has_capability(CAP_SYS_ADMIN),
		.perfmon = has_capability(CAP_PERFMON),
	};
}

static bool blame_paranoia(struct error *err, int32_t level, const char *effect, int32_t remedy)
{
	return fail(err,
		    "kernel.perf_event_paranoid is %" PRId32 ", which %s. Run this with sudo, or "
		    "allow it with: sudo sysctl kernel.perf_event_paranoid=%" PRId32,
		    level, effect, remedy);
}

bool event_explain_denial(struct event_access access, int32_t pid, struct error *err)
{
	const bool privileged = access.admin || access.perfmon;

	/* Debian and Ubuntu add these levels, and Debian's does not yield to CAP_PERFMON. */
	if (access.paranoid >= 3 && !access.admin)
		return blame_paranoia(err, access.paranoid,
				      "forbids all profiling without CAP_SYS_ADMIN",
				      pid < 0 ? 0 : 1);
	if (pid < 0 && access.paranoid >= 1 && !privileged)
		return blame_paranoia(err, access.paranoid,
				      "forbids profiling whole CPUs without CAP_PERFMON", 0);
	if (pid > 0 && !privileged)
		return fail(err,
			    "process %" PRId32 " is another user's, or set-user-ID "
			    "(kernel.perf_event_paranoid is %" PRId32 "). Run this with sudo",
			    pid, access.paranoid);
	return fail(err,
		    "permission denied although kernel.perf_event_paranoid is %" PRId32 "%s, so a "
		    "container, seccomp filter or security module forbids perf_event_open. "
		    "With Docker, add --cap-add=PERFMON or --privileged",
		    access.paranoid, privileged ? " and this process is privileged" : "");
}

bool event_explain_user_only(struct event_access access, struct error *err)
{
	return blame_paranoia(err, access.paranoid, "hides kernel code from this user", 1);
}

static bool blame_descriptors(struct error *err)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	return fail(err,
		    "too many open files: the limit is %ju, and each event needs one for every "
		    "CPU or thread. Raise it with ulimit -n, or choose fewer events",
		    (uintmax_t)limit.rlim_cur);
}

static bool explain_cause(int code, int32_t pid, struct error *err)
{
	switch (code) {
	case EACCES:
	case EPERM:
		return event_explain_denial(event_access(), pid, err);
	case EMFILE:
		return blame_descriptors(err);
	case ENFILE:
		return fail(err, "the system has too many open files: raise fs.file-max");
	case ESRCH:
		return fail(err, "there is no process %" PRId32, pid);
	case ENOSYS:
		return fail(err, "this kernel lacks CONFIG_PERF_EVENTS, or a sandbox hides it");
	case EBUSY:
		return fail(err, "another profiler holds the counters exclusively. Stop it, or "
				 "use the event CPU_CLOCK");
	case EOVERFLOW:
		return fail(err,
			    "kernel.perf_event_max_stack is %" PRId64
			    ". Raise it with sysctl, or ask for shallower stacks",
			    file_read_integer("/proc/sys/kernel/perf_event_max_stack", 127));
	case ENOENT:
	case ENODEV:
	case EOPNOTSUPP:
	case EINVAL:
		return fail(err, "this machine does not support it (%s). pchelp lists what it does",
			    strerror(code));
	default:
		return fail(err, "%s", strerror(code));
	}
}

bool event_explain_refusal(int code, const char *name, int32_t pid, struct error *err)
{
	explain_cause(code, pid, err);
	fail_context(err, "cannot open event %s", name);
	if (err)
		err->code = code;
	return false;
}
