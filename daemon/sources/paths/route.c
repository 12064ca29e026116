/*
 * Looks up what a specification names: a kernel function in BTF or kallsyms, a tracepoint in
 * tracefs, and a program's function or USDT probe in its file, which the sandbox reads.
 */
#include "daemon/sources/paths/route.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "daemon/sources/paths/operand.h"
#include "daemon/sources/paths/sites.h"
#include "events/machine.h"
#include "events/tracepoint.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"

#define PATIENCE (20 * SECOND)

enum {
	LARGEST_KERNEL_FILE = 256 << 20
};

static bool is_in_kallsyms(const char *name)
{
	AUTO(buffer_free) struct buffer symbols = { 0 };
	const size_t length = strlen(name);

	file_read("/proc/kallsyms", LARGEST_KERNEL_FILE, &symbols, NULL);
	const char *text = buffer_text(&symbols);

	for (const char *at = text; (at = strstr(at, name)); at++)
		if (at - text > 2 && at[-1] == ' ' && strchr("tTwW", at[-2]) &&
		    (at[length] == '\n' || at[length] == '\t'))
			return true;
	return false;
}

static const struct btf_type *find_prototype(struct route_finder *finder, const char *name)
{
	if (!finder->btf) {
		const libbpf_print_fn_t print = libbpf_set_print(NULL);

		finder->btf = btf__load_vmlinux_btf();
		libbpf_set_print(print);
	}
	const int id = finder->btf ? btf__find_by_name_kind(finder->btf, name, BTF_KIND_FUNC) : -1;

	return id > 0 ? btf__type_by_id(finder->btf, btf__type_by_id(finder->btf, id)->type) : NULL;
}

/*
 * Sets the size and sign of `bytes` from BTF, and says where fentry finds the same value: its
 * context is an array of the arguments, followed by the result.
 */
static bool describe_bytes(const struct btf *btf, const struct btf_type *prototype,
			   uint32_t argument, struct operand *bytes, struct operand *for_fentry,
			   struct error *err)
{
	const uint32_t count = btf_vlen(prototype);
	const uint32_t slot = argument == BYTES_RETURNED ? count : argument - 1;

	if (argument != BYTES_RETURNED && argument > count)
		return fail(err, "it takes %u argument%s", count, count == 1 ? "" : "s");
	const int id = btf__resolve_type(btf, slot < count ? btf_params(prototype)[slot].type
							   : prototype->type);
	const struct btf_type *type = id > 0 ? btf__type_by_id(btf, id) : NULL;

	if (!type || !btf_is_int(type) || type->size > sizeof(uint64_t))
		return fail(err, "what bytes= names is not an integer");
	for (uint32_t i = 0; i < slot; i++)
		if (btf__resolve_size(btf, btf_params(prototype)[i].type) > (__s64)sizeof(uint64_t))
			return fail(err,
				    "bytes= cannot look past a structure that is passed by value");
	bytes->size = (__u8)type->size;
	bytes->is_signed = btf_int_encoding(type) & BTF_INT_SIGNED;
	*for_fentry = *bytes;
	for_fentry->offset = slot * sizeof(uint64_t);
	return true;
}

static void add_function_sites(struct route *route, uint32_t bytes)
{
	VECTOR_PUSH(&route->begin.sites, { 0 });
	VECTOR_PUSH(&route->end.sites, { 0 });
	if (bytes)
		(bytes == BYTES_RETURNED ? &route->end : &route->begin)->sites.items->bytes =
			operand_of_call(bytes);
}

static bool find_kernel_function(struct route_finder *finder, const struct path_spec *spec,
				 struct route *route, struct error *err)
{
	const struct btf_type *prototype = find_prototype(finder, spec->begin.name);
	const bool returned = spec->bytes == BYTES_RETURNED;

	if (!prototype && !is_in_kallsyms(spec->begin.name))
		return fail(
			err,
			"the kernel has no such function: it may be inlined, or in a module that "
			"is not loaded (see /proc/kallsyms). A program's function is "
			"FILE:FUNCTION");
	route->may_use_fentry = prototype;
	add_function_sites(route, spec->bytes);
	return !prototype || !spec->bytes ||
	       describe_bytes(finder->btf, prototype, spec->bytes,
			      &(returned ? &route->end : &route->begin)->sites.items->bytes,
			      returned ? &route->fentry_end_bytes : &route->fentry_begin_bytes,
			      err);
}

static bool find_in_file(struct route_finder *finder, struct route_end *end, file_site_list *sites,
			 struct error *err)
{
	if (!finder->sandbox)
		finder->sandbox = sandbox_new(PATIENCE, NULL);
	end->fd = file_open_regular(AT_FDCWD, end->point.file, err);
	return end->fd >= 0 && sites_ask(finder->sandbox, end->fd, &end->point, sites, err);
}

static bool is_32_bit(int fd)
{
	uint8_t class;

	return pread(fd, &class, sizeof class, EI_CLASS) == sizeof class && class == ELFCLASS32;
}

static bool find_user_function(struct route_finder *finder, const struct path_spec *spec,
			       struct route *route, struct error *err)
{
	AUTO_VECTOR file_site_list sites = { 0 };

	if (!find_in_file(finder, &route->begin, &sites, err))
		return false;
	if (spec->bytes && spec->bytes != BYTES_RETURNED && is_32_bit(route->begin.fd))
		return fail(err, "a 32-bit program has no fixed registers for its arguments: use "
				 "bytes=ret, or USDT markers");
	add_function_sites(route, spec->bytes);
	VECTOR_EACH(site, &sites)
		VECTOR_PUSH(&route->probes, { site->offset, site->arrival, site->departure });
	return true;
}

/*
 * Here and in find_tracepoint, `*bytes` is set to BYTES_NONE once a marker has supplied the value.
 */
static bool find_usdt(struct route_finder *finder, struct route_end *end, uint32_t *bytes,
		      struct error *err)
{
	AUTO_VECTOR file_site_list sites = { 0 };

	if (!find_in_file(finder, end, &sites, err))
		return false;
	uint32_t argument = *bytes == BYTES_RETURNED ? 1 : *bytes;

	if (argument <= operand_count_usdt(sites.items->arguments))
		*bytes = BYTES_NONE;
	else
		argument = BYTES_NONE;
	VECTOR_EACH(site, &sites) {
		struct route_site found = { site->offset, site->semaphore_offset, { 0 } };

		if (argument)
			found.bytes = operand_of_usdt(site->arguments, argument);
		if (argument && !found.bytes.kind)
			return fail(err,
				    "a probe cannot read argument %u of %s (%s): pass it from a "
				    "local integer",
				    argument, end->point.name, site->arguments);
		VECTOR_PUSH(&end->sites, found);
	}
	return true;
}

static bool find_tracepoint(struct route_end *end, uint32_t *bytes, struct error *err)
{
	AUTO_FREE char *directory =
		tracepoint_directory(SYSFS, end->point.group, end->point.name, err);
	AUTO(buffer_free) struct buffer format = { 0 };
	struct route_site site = { 0 };

	if (!directory)
		return false;
	AUTO_FREE char *path = xasprintf("%s/format", directory);

	if (!file_read(path, LARGEST_KERNEL_FILE, &format, err))
		return false;
	if (*bytes)
		site.bytes = operand_of_tracepoint(buffer_text(&format), *bytes);
	if (site.bytes.kind)
		*bytes = BYTES_NONE;
	VECTOR_PUSH(&end->sites, site);
	return true;
}

static bool find_marker(struct route_finder *finder, struct route_end *end, uint32_t *bytes,
			struct error *err)
{
	return end->point.kind == POINT_USDT ? find_usdt(finder, end, bytes, err)
					     : find_tracepoint(end, bytes, err);
}

/* An argument is the beginning's or, if that has too few, the end's. */
static bool find_markers(struct route_finder *finder, const struct path_spec *spec,
			 struct route *route, struct error *err)
{
	uint32_t bytes = spec->bytes, none = BYTES_NONE;

	if (!find_marker(finder, &route->begin, bytes == BYTES_RETURNED ? &none : &bytes, err) ||
	    !find_marker(finder, &route->end, &bytes, err))
		return false;
	if (bytes == BYTES_RETURNED)
		return fail(err, "%s has no result for bytes=ret", spec->end.name);
	return !bytes || fail(err, "neither marker has an integer as its argument %u", bytes);
}

bool route_find(struct route_finder *finder, const struct path_spec *spec, struct route *route,
		struct error *err)
{
	*route = (struct route){ .begin = { .point = spec->begin, .fd = -1 },
				 .end = { .point = spec->end, .fd = -1 } };
	switch (spec->begin.kind) {
	case POINT_KERNEL_FUNCTION:
		return find_kernel_function(finder, spec, route, err);
	case POINT_USER_FUNCTION:
		return find_user_function(finder, spec, route, err);
	default:
		return find_markers(finder, spec, route, err);
	}
}

void route_free(struct route *route)
{
	file_close(&route->begin.fd);
	file_close(&route->end.fd);
	VECTOR_FREE(&route->probes);
	VECTOR_FREE(&route->begin.sites);
	VECTOR_FREE(&route->end.sites);
}

void route_finder_free(struct route_finder *finder)
{
	sandbox_free(TAKE(finder->sandbox));
	btf__free(TAKE(finder->btf));
}
