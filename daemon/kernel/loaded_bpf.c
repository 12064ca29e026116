#include "daemon/kernel/loaded_bpf.h"

#include <linux/bpf.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/base/buffer.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"

enum {
	MOST_FUNCTIONS = 256 /* the verifier's limit for one program */
};

/* Called directly, since a build without libbpf meets BPF programs too. */
static int call_bpf(enum bpf_cmd command, union bpf_attr *request)
{
	return (int)syscall(SYS_bpf, command, request, sizeof *request);
}

static void list_program(uint32_t id, bpf_function_list *functions)
{
	uint64_t starts[MOST_FUNCTIONS] = { 0 };
	uint32_t sizes[MOST_FUNCTIONS] = { 0 };
	uint8_t tags[MOST_FUNCTIONS][BPF_TAG_SIZE] = { 0 };
	struct bpf_prog_info info;
	union bpf_attr request;

	memset(&request, 0, sizeof request);
	request.prog_id = id;
	AUTO_CLOSE int fd = call_bpf(BPF_PROG_GET_FD_BY_ID, &request);

	memset(&info, 0, sizeof info);
	info.nr_jited_ksyms = info.nr_jited_func_lens = info.nr_prog_tags = MOST_FUNCTIONS;
	info.jited_ksyms = (uintptr_t)starts;
	info.jited_func_lens = (uintptr_t)sizes;
	info.prog_tags = (uintptr_t)tags;
	request.info.bpf_fd = (uint32_t)fd;
	request.info.info_len = sizeof info;
	request.info.info = (uintptr_t)&info;
	if (fd < 0 || call_bpf(BPF_OBJ_GET_INFO_BY_FD, &request) < 0)
		return;
	for (uint32_t i = 0; i < MIN(info.nr_jited_ksyms, MOST_FUNCTIONS); i++) {
		struct bpf_function function = { .start = starts[i], .size = sizes[i] };
		const char *label = i ? "" : info.name;
		AUTO(buffer_free) struct buffer tag = { 0 };

		/* An interpreted program has no code of its own. */
		if (!function.start || !function.size)
			continue;
		buffer_add_hex(&tag, tags[i], sizeof tags[i]);
		snprintf(function.name, sizeof function.name, BPF_NAME_PREFIX "%.16s%s%.15s",
			 buffer_text(&tag), *label ? "_" : "", label);
		VECTOR_PUSH(functions, function);
	}
}

void loaded_bpf_list(bpf_function_list *functions)
{
	union bpf_attr request;

	memset(&request, 0, sizeof request);
	while (call_bpf(BPF_PROG_GET_NEXT_ID, &request) == 0) {
		list_program(request.next_id, functions);
		request.start_id = request.next_id;
	}
}
