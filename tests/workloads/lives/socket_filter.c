/*
 * Loads a slow BPF socket filter, never attaches it, and has the kernel run it for a while.
 * As socket_filter NAME GO, it creates NAME once the filter of that name is loaded, and waits for
 * GO.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/bpf.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	STEPS = 3000
};

int main(int argc, char **argv)
{
	static struct bpf_insn code[STEPS + 2] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K,
						     .imm = 1 } };
	static char packet[64];
	union bpf_attr load = { .prog_type = BPF_PROG_TYPE_SOCKET_FILTER,
				.insn_cnt = STEPS + 2,
				.insns = (uintptr_t)code,
				.license = (uintptr_t) "MIT",
				.prog_name = "slow_filter" };

	for (int i = 1; i <= STEPS; i++)
		code[i] = (struct bpf_insn){ .code = BPF_ALU64 | BPF_DIV | BPF_K, .imm = 3 };
	code[STEPS + 1].code = BPF_JMP | BPF_EXIT;
	if (argc > 2)
		snprintf(load.prog_name, sizeof load.prog_name, "%s", argv[1]);
	const long program = syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof load);
	static union bpf_attr run;

	if (argc > 2) {
		close(creat(argv[1], 0644));
		while (access(argv[2], F_OK))
			usleep(2000);
	}
	run.test.prog_fd = (uint32_t)program;
	run.test.data_in = (uintptr_t)packet;
	run.test.data_size_in = sizeof packet;
	run.test.repeat = 1000;
	for (int rounds = 0; rounds < 20; rounds++)
		if (syscall(SYS_bpf, BPF_PROG_TEST_RUN, &run, sizeof run))
			err(1, "bpf");
	return 0;
}
