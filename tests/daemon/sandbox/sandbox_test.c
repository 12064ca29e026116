/* Each case enters the sandbox in a child, and tries things on that child's own files. */
#include <errno.h>
#include <fcntl.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/sandbox/confinement.h"
#include "tests/support/unit.h"

/* A child ends with the line of the first thing that was not as expected. */
#define EXPECT(condition) ((condition) ? (void)0 : _exit(__LINE__))
#define EXPECT_REFUSED(call) EXPECT((call) == -1 && errno == ENOSYS)

static int status_of(void (*body)(void))
{
	const pid_t child = fork();
	int status;

	if (!child) {
		body();
		_exit(0);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

static void try_calls(void)
{
	struct error err;
	struct stat status;

	EXPECT(confine_process(3, &err));
	const int fd = open("/dev/null", O_RDONLY);

	EXPECT(fd >= 0 && !fstat(fd, &status));
	if (!SANITIZED) {
		EXPECT_REFUSED(open("/dev/null", O_WRONLY));
		EXPECT_REFUSED(open("", O_RDONLY | O_CREAT, 0600));
		EXPECT_REFUSED(open("", O_RDONLY | O_TRUNC));
	}
	EXPECT_REFUSED(unlink(""));
	EXPECT_REFUSED(socket(AF_UNIX, SOCK_STREAM, 0));
	EXPECT_REFUSED(fcntl(fd, F_SETOWN, getpid()));
	EXPECT_REFUSED(kill(getpid(), 0));
	EXPECT_REFUSED(syscall(SYS_tgkill, -1, -1, 0));
	EXPECT_REFUSED(syscall(SYS_execve, "", NULL, NULL));
	EXPECT_REFUSED(syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0));
	EXPECT_REFUSED(syscall(SYS_clone3, NULL, 0));
	EXPECT_REFUSED(syscall(SYS_bpf, -1, NULL, 0));
	EXPECT_REFUSED(syscall(SYS_io_uring_setup, 0, NULL));
	EXPECT(!syscall(SYS_tgkill, getpid(), getpid(), 0));
}

static void test_it_may_read_and_little_else(void **state)
{
	assert_int_equal(status_of(try_calls), 0);
}

static void enter_without_seccomp(void)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
	struct error err;

	EXPECT(!seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(seccomp), 0));
	EXPECT(!seccomp_load(filter));
	EXPECT(!confine_process(3, &err) && strstr(err.message, "seccomp filter"));
}

static void test_it_refuses_to_run_without_its_filter(void **state)
{
	assert_int_equal(status_of(enter_without_seccomp), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_it_may_read_and_little_else),
		cmocka_unit_test(test_it_refuses_to_run_without_its_filter),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
