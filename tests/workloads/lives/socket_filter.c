/* Loads a slow BPF socket filter, never attaches it, and has the kernel run it for a while. */
#include <err.h>
#include <linux/bpf.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	STEPS = 3000
};

int main(void)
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
	const long program = syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof load);
	static union bpf_attr run;

	run.test.prog_fd = (uint32_t)program;
	run.test.data_in = (uintptr_t)packet;
	run.test.data_size_in = sizeof packet;
	run.test.repeat = 1000;
	for (int rounds = 0; rounds < 20; rounds++)
		if (syscall(SYS_bpf, BPF_PROG_TEST_RUN, &run, sizeof run))
			err(1, "bpf");
	return 0;
}
