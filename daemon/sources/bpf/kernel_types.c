#include "daemon/sources/bpf/kernel_types.h"

#include <bpf/btf.h>
#include <sys/mman.h>

#include "lib/base/cache.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"

/* By libbpf's rule, what follows this in a structure's name only tells its declarations apart. */
#define VARIANT_MARK "___"

DEFINE_AUTO(btf, btf__free)

struct layouts {
	struct btf *own; /* a copy of the object's types, which is changed to match the kernel's */
	const struct btf *kernel;
};

static const struct btf_type *resolve(const struct btf *types, uint32_t id)
{
	return btf__type_by_id(types, (uint32_t)btf__resolve_type(types, id));
}

/* Looks into members that have no name too, as C does. Adds the member's bit offset to `offset`. */
static const struct btf_member *find_member(const struct btf *types, const struct btf_type *holder,
					    const char *name, uint32_t *offset)
{
	for (uint32_t i = 0; holder && btf_is_composite(holder) && i < btf_vlen(holder); i++) {
		const struct btf_member *member = &btf_members(holder)[i];
		const char *own_name = btf__name_by_offset(types, member->name_off);

		if (!*own_name)
			member = find_member(types, resolve(types, member->type), name, offset);
		else if (strcmp(own_name, name) != 0 || btf_member_bitfield_size(holder, i))
			member = NULL;
		if (member) {
			*offset += btf_member_bit_offset(holder, i);
			return member;
		}
	}
	return NULL;
}

static bool copy_layout(const struct layouts *layouts, uint32_t own_id,
			const struct btf_type *real);

static bool place_member(const struct layouts *layouts, struct btf_member *member,
			 const struct btf_type *real_holder)
{
	uint32_t offset = 0;
	const struct btf_member *real =
		find_member(layouts->kernel, real_holder,
			    btf__name_by_offset(layouts->own, member->name_off), &offset);
	const struct btf_type *type = resolve(layouts->own, member->type);

	if (!real)
		return false;
	member->offset = offset;
	if (btf_is_struct(type))
		return copy_layout(layouts, (uint32_t)btf__resolve_type(layouts->own, member->type),
				   resolve(layouts->kernel, real->type));
	return btf_is_array(type) || btf__resolve_size(layouts->own, member->type) ==
					     btf__resolve_size(layouts->kernel, real->type);
}

static bool copy_layout(const struct layouts *layouts, uint32_t own_id, const struct btf_type *real)
{
	struct btf_type *own = (struct btf_type *)btf__type_by_id(layouts->own, own_id);

	for (uint32_t i = 0; i < btf_vlen(own); i++)
		if (!place_member(layouts, &btf_members(own)[i], real))
			return false;
	own->size = real->size;
	return true;
}

/*
 * A structure that the kernel does not have in that form, such as the value of a map, loses its
 * name. It then matches nothing, so no program is ever loaded with a guess.
 */
static void copy_layouts(const struct layouts *layouts)
{
	for (uint32_t id = 1; id < btf__type_cnt(layouts->own); id++) {
		struct btf_type *own = (struct btf_type *)btf__type_by_id(layouts->own, id);
		const char *name = btf__name_by_offset(layouts->own, own->name_off);

		if (!btf_is_struct(own) || !*name)
			continue;
		const char *variant = strstr(name, VARIANT_MARK);
		AUTO_FREE char *plain =
			xstrndup(name, variant ? (size_t)(variant - name) : strlen(name));
		const int32_t real =
			btf__find_by_name_kind(layouts->kernel, plain, BTF_KIND_STRUCT);

		if (real < 0 ||
		    !copy_layout(layouts, id, btf__type_by_id(layouts->kernel, (uint32_t)real)))
			own->name_off = 0;
	}
}

static bool make_types(const struct embedded_object *embedded, struct buffer *out)
{
	AUTO(programs_close) struct programs programs = { 0 };
	uint32_t size = 0;

	if (!programs_open(&programs, embedded, "", NULL))
		return false;
	const void *declared = btf__raw_data(bpf_object__btf(programs.object), &size);
	AUTO_PTR(btf) struct btf *own = btf__new(declared, size);
	AUTO_PTR(btf) struct btf *kernel = btf__load_vmlinux_btf();

	if (!own || !kernel)
		return false;
	copy_layouts(&(struct layouts){ own, kernel });
	const void *placed = btf__raw_data(own, &size);

	buffer_add(out, placed, size);
	return true;
}

int kernel_types_for(const struct embedded_object *embedded)
{
	AUTO(buffer_free) struct buffer key = { 0 }, types = { 0 };

	cache_key_add_text(&key, embedded->name);
	if (!cache_key_add_boot(&key))
		return -1;
	if (!cache_load(&key, &types)) {
		if (!make_types(embedded, &types))
			return -1;
		cache_store(&key, &types);
	}
	AUTO_CLOSE int fd = memfd_create("kernel types", MFD_CLOEXEC);

	return fd >= 0 && file_write_all(fd, types.bytes, types.size, NULL) ? file_take(&fd) : -1;
}
