/*
 * Confines the process that parses other people's files, in case one of them takes it over.
 *
 * It closes what it inherited, becomes the user nobody, drops every capability and limits its
 * memory. A seccomp filter then allows only the system calls that reading files and answering on
 * its socket need. If any step fails, the process says so and parses nothing.
 */
#include "daemon/sandbox/confinement.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <seccomp.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/base/memory.h"

enum {
	NOBODY = 65534
};

static void drop_descriptors(int kept)
{
	const int null = open("/dev/null", O_RDWR);
	DIR *listing = opendir("/proc/self/fd");

	for (int fd = 0; fd < (SANITIZED ? STDERR_FILENO : kept); fd++)
		if (dup2(null, fd) < 0)
			close(fd);
	if (!listing)
		return;
	for (const struct dirent *entry; (entry = readdir(listing));) {
		const int fd = (int)strtol(entry->d_name, NULL, 10);

		if (fd > kept && fd != dirfd(listing))
			close(fd);
	}
	closedir(listing);
}

static bool become_nobody(struct error *err)
{
	if (geteuid())
		return true;
	/* A user namespace may have no such user; its root is no one special outside. */
	if (setresgid(NOBODY, NOBODY, NOBODY))
		return errno == EINVAL || fail_errno(err, "cannot leave the group root");
	if (setgroups(0, NULL) || setresuid(NOBODY, NOBODY, NOBODY))
		return fail_errno(err, "cannot become the user nobody");
	return true;
}

static bool drop_capabilities(struct error *err)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };

	if (syscall(SYS_capset, &header, none) || prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) ||
	    prctl(PR_SET_DUMPABLE, 0L, 0L, 0L, 0L))
		return fail_errno(err, "cannot drop capabilities");
	return true;
}

/* Fails only where the limit is lower already. */
static void lower_limit(int resource, rlim_t most)
{
	setrlimit(resource, &(struct rlimit){ most, most });
}

/* libseccomp passes over the calls that an architecture lacks, such as stat and poll on arm64. */
// clang-format off
static const int always_allowed[] = {
	/* Reading files */
	SCMP_SYS(read), SCMP_SYS(readv), SCMP_SYS(pread64), SCMP_SYS(preadv), SCMP_SYS(lseek),
	SCMP_SYS(close), SCMP_SYS(dup), SCMP_SYS(getdents64), SCMP_SYS(getcwd),
	SCMP_SYS(stat), SCMP_SYS(lstat), SCMP_SYS(fstat), SCMP_SYS(newfstatat), SCMP_SYS(statx),
	SCMP_SYS(fstatfs), SCMP_SYS(readlink), SCMP_SYS(readlinkat),
	SCMP_SYS(access), SCMP_SYS(faccessat), SCMP_SYS(faccessat2),
	/* The collector's socket, and a sanitizer's reports */
	SCMP_SYS(recvmsg), SCMP_SYS(recvfrom), SCMP_SYS(sendmsg), SCMP_SYS(sendto),
	SCMP_SYS(poll), SCMP_SYS(ppoll), SCMP_SYS(write), SCMP_SYS(writev),
	/* Memory */
	SCMP_SYS(brk), SCMP_SYS(mmap), SCMP_SYS(munmap), SCMP_SYS(mremap), SCMP_SYS(mprotect),
	SCMP_SYS(madvise),
	/* Clocks, and the alarm that ends a stall */
	SCMP_SYS(clock_gettime), SCMP_SYS(gettimeofday), SCMP_SYS(clock_nanosleep),
	SCMP_SYS(nanosleep), SCMP_SYS(alarm), SCMP_SYS(setitimer),
	/* What the C library and the sanitizers do of their own accord */
	SCMP_SYS(futex), SCMP_SYS(getrandom), SCMP_SYS(rseq), SCMP_SYS(sysinfo),
	SCMP_SYS(sched_yield), SCMP_SYS(sched_getaffinity), SCMP_SYS(getpid), SCMP_SYS(gettid),
	SCMP_SYS(getuid), SCMP_SYS(geteuid), SCMP_SYS(getgid), SCMP_SYS(getegid),
	SCMP_SYS(rt_sigaction), SCMP_SYS(rt_sigprocmask), SCMP_SYS(rt_sigreturn),
	SCMP_SYS(sigaltstack), SCMP_SYS(restart_syscall), SCMP_SYS(exit), SCMP_SYS(exit_group),
};
// clang-format on

/* A call that is allowed if the masked bits of one argument have a certain value. */
struct conditional_call {
	int call;
	uint32_t argument, mask, value;
};

/* This and load_filter return 0 or a negative errno, as libseccomp does. */
static int add_rules(scmp_filter_ctx filter)
{
	const uint32_t changes_a_file = SANITIZED ? 0 : O_ACCMODE | O_CREAT | O_TRUNC;
	const struct conditional_call conditional[] = {
		{ SCMP_SYS(open), 1, changes_a_file, O_RDONLY },
		{ SCMP_SYS(openat), 2, changes_a_file, O_RDONLY },
		/* Other commands of fcntl could lock a file, or have signals sent to a process. */
		{ SCMP_SYS(fcntl), 1, UINT32_MAX, F_GETFD },
		{ SCMP_SYS(fcntl), 1, UINT32_MAX, F_SETFD },
		{ SCMP_SYS(fcntl), 1, UINT32_MAX, F_GETFL },
		{ SCMP_SYS(fcntl), 1, UINT32_MAX, F_DUPFD_CLOEXEC },
		{ SCMP_SYS(fcntl), 1, UINT32_MAX, F_GET_SEALS },
		{ SCMP_SYS(tgkill), 0, UINT32_MAX, (uint32_t)getpid() }, /* for abort */
	};
	int code = 0;

	for (size_t i = 0; !code && i < COUNT_OF(always_allowed); i++)
		code = seccomp_rule_add(filter, SCMP_ACT_ALLOW, always_allowed[i], 0);
	/* A sanitizer makes the directories of its log file before it writes a report. */
	if (SANITIZED && !code)
		code = seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(mkdir), 0)
			       ?: seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(mkdirat), 0);
	for (size_t i = 0; !code && i < COUNT_OF(conditional); i++) {
		const struct conditional_call *rule = &conditional[i];

		code = seccomp_rule_add(
			filter, SCMP_ACT_ALLOW, rule->call, 1,
			SCMP_CMP(rule->argument, SCMP_CMP_MASKED_EQ, rule->mask, rule->value));
	}
	return code;
}

/*
 * Any other call fails with ENOSYS, so that a later C library which tries a new call falls back to
 * the old one. A call in another architecture's convention ends the process.
 */
static int load_filter(void)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));

	if (!filter)
		return -ENOMEM;
	const int code = seccomp_attr_set(filter, SCMP_FLTATR_API_SYSRAWRC, 1)
			 ?: seccomp_attr_set(filter, SCMP_FLTATR_CTL_TSYNC, 1)
			 ?: add_rules(filter) ?: seccomp_load(filter);

	seccomp_release(filter);
	return code;
}

bool confine_process(int kept, struct error *err)
{
	drop_descriptors(kept);
	if (!become_nobody(err) || !drop_capabilities(err))
		return false;
	lower_limit(RLIMIT_CORE, 0);
	lower_limit(RLIMIT_NPROC, 0);
	if (!SANITIZED)
		lower_limit(RLIMIT_AS, (rlim_t)2 << 30);
	errno = -load_filter();
	return !errno ||
	       fail_errno(err, "cannot install its seccomp filter, which needs a kernel with "
			       "CONFIG_SECCOMP_FILTER and a container that allows seccomp");
}
