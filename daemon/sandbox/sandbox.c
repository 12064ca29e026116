#include "daemon/sandbox/sandbox.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/audit.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/base/memory.h"

enum {
	NOBODY = 65534,
	X32_CALLS = 0x40000000
};

#ifdef __x86_64__
#define NATIVE_CALLS AUDIT_ARCH_X86_64
#else
#define NATIVE_CALLS AUDIT_ARCH_AARCH64
#endif

/* The sanitizer reserves terabytes of address space, and reports on stderr. */
#if defined(__SANITIZE_ADDRESS__)
#define SANITIZED true
#elif defined(__has_feature)
#define SANITIZED __has_feature(address_sanitizer)
#else
#define SANITIZED false
#endif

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

/* A second fence, so it may be missing: no network, no other programs, no other processes. */
static void forbid_reaching_out(void)
{
#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define REFUSE BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM)
#define FORBID(call) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1), REFUSE
	struct sock_filter rules[] = {
		LOAD(arch),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, NATIVE_CALLS, 1, 0),
		REFUSE,
		LOAD(nr),
		BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, X32_CALLS, 0, 1),
		REFUSE,
		FORBID(socket),
		FORBID(io_uring_setup),
		FORBID(execve),
		FORBID(execveat),
		FORBID(unshare),
		FORBID(kill),
		FORBID(ptrace),
		FORBID(process_vm_readv),
		FORBID(process_vm_writev),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	const struct sock_fprog program = { COUNT_OF(rules), rules };

	prctl(PR_SET_SECCOMP, (unsigned long)SECCOMP_MODE_FILTER, &program, 0L, 0L);
}

bool sandbox_enter(int kept, struct error *err)
{
	drop_descriptors(kept);
	if (!become_nobody(err) || !drop_capabilities(err))
		return false;
	lower_limit(RLIMIT_CORE, 0);
	lower_limit(RLIMIT_NPROC, 0);
	if (!SANITIZED)
		lower_limit(RLIMIT_AS, (rlim_t)2 << 30);
	forbid_reaching_out();
	return true;
}
