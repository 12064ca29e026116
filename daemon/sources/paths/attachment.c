/*
 * Loads a copy of the BPF programs for one path, and attaches it where the path's route says. Ends
 * are attached before beginnings, and detached after them, so that no end is missed.
 */
#include "daemon/sources/paths/attachment.h"

#include <unistd.h>

#include "events/machine.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"

#define MARKER_ADVICE                                                                              \
	"Measure between markers instead, as in "                                                  \
	"--path=read,begin=tp:syscalls:sys_enter_read,end=tp:syscalls:sys_exit_read"

/* The result lasts until the next copy is opened. */
static struct programs *open_copy(struct attachment *attachment, const char *prefix,
				  struct path_settings settings, struct error *err)
{
	VECTOR_PUSH(&attachment->copies, { 0 });
	struct programs *copy = &attachment->copies.items[attachment->copies.count - 1];

	settings.path = attachment->path;
	settings.only_pid = attachment->own_process ? (uint32_t)getpid() : 0;
	return path_tables_open_programs(attachment->tables, copy, prefix, &settings, err) ? copy
											   : NULL;
}

static struct programs *load_copy(struct attachment *attachment, const char *prefix,
				  struct path_settings settings, struct error *err)
{
	struct programs *copy = open_copy(attachment, prefix, settings, err);

	return copy && programs_load(copy, err) ? copy : NULL;
}

static struct bpf_program *program_named(const struct programs *copy, const char *name)
{
	return bpf_object__find_program_by_name(copy->object, name);
}

static bool attach_fentry(struct attachment *attachment, const struct route *route,
			  struct error *err)
{
	const struct path_settings settings = { .begin_bytes = route->fentry_begin_bytes,
						.end_bytes = route->fentry_end_bytes };
	const char *name = route->begin.point.name;
	struct programs *copy = open_copy(attachment, "fentry_", settings, err);

	if (!copy)
		return false;
	struct bpf_program *begin = program_named(copy, "fentry_begin");
	struct bpf_program *end = program_named(copy, "fentry_end");

	if (bpf_program__set_attach_target(begin, 0, name) ||
	    bpf_program__set_attach_target(end, 0, name))
		return fail_errno(err, "cannot find it in the kernel's BTF");
	return programs_load(copy, err) &&
	       programs_keep_link(copy, bpf_program__attach_trace(end), name, err) &&
	       programs_keep_link(copy, bpf_program__attach_trace(begin), name, err);
}

static struct path_settings function_settings(const struct route *route)
{
	return (struct path_settings){
		.begin_bytes = route->begin.sites.items->bytes,
		.end_bytes = route->end.sites.items->bytes,
		.is_user_function = route->begin.point.kind == POINT_USER_FUNCTION,
	};
}

static bool attach_kprobes(struct attachment *attachment, const struct route *route,
			   struct error *err)
{
	const char *name = route->begin.point.name;

	if (access(PMU_DIRECTORY "/kprobe", F_OK))
		return fail(err, "not in this kernel");
	struct programs *copy = load_copy(attachment, "trap_", function_settings(route), err);

	return copy &&
	       programs_keep_link(
		       copy,
		       bpf_program__attach_kprobe(program_named(copy, "trap_end"), true, name),
		       name, err) &&
	       programs_keep_link(
		       copy,
		       bpf_program__attach_kprobe(program_named(copy, "trap_begin"), false, name),
		       name, err);
}

static bool attach_kernel_function(struct attachment *attachment, const struct route *route,
				   struct error *err)
{
	const char *kind = getenv("PCPROF_PATH_PROBES");
	struct error fentry = { .message = "not tried" }, kprobe;

	attachment->source = PATH_FENTRY;
	if (route->may_use_fentry && (!kind || strcmp(kind, "kprobe") != 0) &&
	    attach_fentry(attachment, route, &fentry))
		return true;
	attachment_close(attachment);
	attachment->source = PATH_KPROBE;
	return attach_kprobes(attachment, route, &kprobe) ||
	       fail(err,
		    "the kernel forbids function probes there.\n  fentry: %s\n  kprobes: "
		    "%s\n" MARKER_ADVICE,
		    fentry.message, kprobe.message);
}

/*
 * The file is named by its descriptor, so that it is the one that was read. A uprobe cannot follow
 * a process's children, so it is set in every process, and the program picks out the targets.
 */
static bool attach_uprobe(const struct attachment *attachment, struct programs *copy,
			  const char *program, const struct route_end *end,
			  const struct route_site *site, struct error *err)
{
	LIBBPF_OPTS(bpf_uprobe_opts, options, .ref_ctr_offset = site->semaphore_offset);
	const struct file_route file = file_route(end->fd);

	if (access(PMU_DIRECTORY "/uprobe", F_OK))
		return fail(err, "this kernel was built without uprobes "
				 "(CONFIG_UPROBE_EVENTS). " MARKER_ADVICE);
	return programs_keep_link(copy,
				  bpf_program__attach_uprobe_opts(program_named(copy, program),
								  attachment->own_process ? 0 : -1,
								  file.text, site->offset,
								  &options),
				  end->point.name, err);
}

static char *site_program(const struct function_probe *probe)
{
	return xasprintf("site_%d_%d", probe->arrival, probe->departure);
}

/*
 * The kernel's return probes are not used: they replace the return address, which breaks C++
 * exceptions, coroutines and stack traces in every process that runs the code.
 */
static bool attach_user_function(struct attachment *attachment, const struct route *route,
				 struct error *err)
{
	struct programs *copy = open_copy(attachment, "(none)", function_settings(route), err);

	attachment->source = PATH_UPROBE;
	if (!copy)
		return false;
	VECTOR_EACH(probe, &route->probes) {
		AUTO_FREE char *program = site_program(probe);

		bpf_program__set_autoload(program_named(copy, program), true);
	}
	if (!programs_load(copy, err))
		return false;
	for (size_t i = route->probes.count; i--;) {
		const struct function_probe *probe = &route->probes.items[i];
		AUTO_FREE char *program = site_program(probe);

		if (!attach_uprobe(attachment, copy, program, &route->begin,
				   &(struct route_site){ .offset = probe->offset }, err))
			return false;
	}
	return true;
}

static bool attach_tracepoint(struct programs *copy, const char *program,
			      const struct path_point *point, struct error *err)
{
	return programs_keep_link(copy,
				  bpf_program__attach_tracepoint(program_named(copy, program),
								 point->group, point->name),
				  point->name, err);
}

struct copy_for_operand {
	struct operand key;
	size_t copy;
};

/* Sites that find their bytes in the same place share a copy. */
static bool attach_marker(struct attachment *attachment, const struct route_end *end,
			  const char *role, struct error *err)
{
	const bool usdt = end->point.kind == POINT_USDT;
	AUTO_FREE char *program = xasprintf("%s_%s", usdt ? "trap" : "tracepoint", role);
	AUTO(table_free) struct table loaded = TABLE_OF(struct copy_for_operand);

	VECTOR_EACH(site, &end->sites) {
		const struct path_settings settings = { .begin_bytes = site->bytes,
							.end_bytes = site->bytes };
		bool added;
		struct copy_for_operand *entry = table_upsert(&loaded, &site->bytes, &added);

		if (added) {
			entry->copy = attachment->copies.count;
			if (!load_copy(attachment, program, settings, err))
				return false;
		}
		struct programs *copy = &attachment->copies.items[entry->copy];

		if (usdt ? !attach_uprobe(attachment, copy, program, end, site, err)
			 : !attach_tracepoint(copy, program, &end->point, err))
			return false;
	}
	return true;
}

bool attachment_open(struct attachment *attachment, const struct route *route, struct error *err)
{
	const enum point_kind begin = route->begin.point.kind, end = route->end.point.kind;

	if (begin == POINT_KERNEL_FUNCTION)
		return attach_kernel_function(attachment, route, err);
	if (begin == POINT_USER_FUNCTION)
		return attach_user_function(attachment, route, err);
	attachment->source = begin == POINT_USDT || end == POINT_USDT ? PATH_USDT : PATH_TRACEPOINT;
	return attach_marker(attachment, &route->end, "end", err) &&
	       attach_marker(attachment, &route->begin, "begin", err);
}

void attachment_close(struct attachment *attachment)
{
	while (attachment->copies.count)
		programs_close(&attachment->copies.items[--attachment->copies.count]);
	VECTOR_FREE(&attachment->copies);
}
