#include "daemon/sources/bpf/programs.h"

#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "events/open.h"
#include "lib/base/text.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"
/* It leaks out of the kernel, and strerror does not know it. */
#define KERNEL_ENOTSUPP 524

/* libbpf says a great deal about refusals that are expected, so it speaks only when asked. */
PRINTF_LIKE(2, 0)
static int print_log(enum libbpf_print_level level, const char *format, va_list arguments)
{
	const int code = errno;

	if (level != LIBBPF_DEBUG && getenv("PCPROF_BPF_LOG"))
		vfprintf(stderr, format, arguments);
	errno = code;
	return 0;
}

static bool explain_refusal(const char *action, const char *what, struct error *err)
{
	const int code = errno;
	const bool admin = event_access().admin;

	if ((code == EPERM || code == EACCES) && !admin)
		return fail(err, "BPF needs root, or CAP_BPF and CAP_PERFMON. Run this with sudo");
	if (code == ENOSYS)
		return fail(err, "this kernel was built without BPF (CONFIG_BPF_SYSCALL)");
	if (access(KERNEL_BTF, F_OK))
		return fail(err, KERNEL_BTF " is missing: the kernel needs CONFIG_DEBUG_INFO_BTF");
	return fail(err, "the kernel refused to %s %s (%s%s). PCPROF_BPF_LOG=1 shows the details",
		    action, what, code == KERNEL_ENOTSUPP ? "not supported" : strerror(code),
		    code == EPERM ? "; lockdown or a container may forbid it" : "");
}

bool programs_open(struct programs *programs, const struct embedded_object *embedded,
		   const char *prefix, struct error *err)
{
	return programs_open_with_types(programs, embedded, prefix, NULL, err);
}

bool programs_open_with_types(struct programs *programs, const struct embedded_object *embedded,
			      const char *prefix, const char *kernel_types, struct error *err)
{
	LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = embedded->name,
		    .btf_custom_path = kernel_types);
	struct bpf_program *program;

	libbpf_set_print(print_log);
	*programs = (struct programs){
		.object = bpf_object__open_mem(embedded->start,
					       (size_t)(embedded->end - embedded->start), &options),
	};
	if (!programs->object)
		return fail_errno(err, "cannot read the built-in BPF object %s", embedded->name);
	bpf_object__for_each_program(program, programs->object)
		bpf_program__set_autoload(program,
					  text_starts_with(bpf_program__name(program), prefix));
	return true;
}

bool programs_share_maps(struct programs *programs, const struct programs *owner, struct error *err)
{
	struct bpf_map *map;

	bpf_object__for_each_map(map, programs->object) {
		const char *name = bpf_map__name(map);
		const int fd = bpf_object__find_map_fd_by_name(owner->object, name);

		if (fd >= 0 && !bpf_map__is_internal(map) && bpf_map__reuse_fd(map, fd))
			return fail_errno(err, "cannot share the BPF map %s", name);
	}
	return true;
}

bool programs_load(struct programs *programs, struct error *err)
{
	return !bpf_object__load(programs->object) ||
	       explain_refusal("load", bpf_object__name(programs->object), err);
}

void programs_close(struct programs *programs)
{
	programs_detach(programs);
	bpf_object__close(programs->object);
	programs->object = NULL;
}

bool programs_keep_link(struct programs *programs, struct bpf_link *link, const char *what,
			struct error *err)
{
	if (!link)
		return explain_refusal("attach to", what, err);
	VECTOR_PUSH(&programs->links, link);
	return true;
}

bool programs_attach(struct programs *programs, struct error *err)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, programs->object)
		if (bpf_program__autoload(program) &&
		    bpf_program__type(program) != BPF_PROG_TYPE_PERF_EVENT &&
		    !programs_keep_link(programs, bpf_program__attach(program),
					text_base_name(bpf_program__section_name(program)), err)) {
			programs_detach(programs);
			return false;
		}
	return true;
}

void programs_detach(struct programs *programs)
{
	while (programs->links.count)
		bpf_link__destroy(programs->links.items[--programs->links.count]);
	VECTOR_FREE(&programs->links);
}

struct bpf_map *programs_map(const struct programs *programs, const char *name)
{
	struct bpf_map *map = bpf_object__find_map_by_name(programs->object, name);

	assert(map);
	return map;
}

int programs_map_fd(const struct programs *programs, const char *name)
{
	return bpf_map__fd(programs_map(programs, name));
}

bool programs_read_entry(const struct programs *programs, const char *name, void *value)
{
	return !bpf_map_lookup_elem(programs_map_fd(programs, name), &(uint32_t){ 0 }, value);
}

bool programs_write_entry(const struct programs *programs, const char *name, const void *value)
{
	return !bpf_map_update_elem(programs_map_fd(programs, name), &(uint32_t){ 0 }, value,
				    BPF_ANY);
}

uint32_t programs_possible_cpus(void)
{
	const int cpus = libbpf_num_possible_cpus();

	return cpus > 0 ? (uint32_t)cpus : 1;
}
