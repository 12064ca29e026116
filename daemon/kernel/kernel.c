/*
 * Kernel code is of three kinds: the kernel's own image, modules, and generated code such as BPF
 * programs. An address becomes an offset from the start of one of these, so that a session never
 * holds a live kernel address.
 *
 * In a live run, kallsyms says where the kernel is and /proc/modules where the modules are.
 * Generated code is announced by records, and listed anew whenever some of those may have been
 * missed. In an import, the recording's map records say where everything was, and kallsyms gives
 * names only if the running kernel is the one that was recorded.
 */
#include "daemon/kernel/kernel.h"

#include <inttypes.h>
#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"

#define MODULE_CHECK_INTERVAL (100 * MILLISECOND)
#define BPF_LISTING_INTERVAL SECOND

/* kallsyms gives no sizes. */
enum {
	LONGEST_FUNCTION = 1 << 20,
	LONGEST_GENERATED = 64 << 10,
	LONGEST_TRAMPOLINE = 4 << 10,
	LARGEST_VARIABLE = 1 << 20
};

void kernel_free(struct kernel *kernel)
{
	binary_end_use(kernel->core);
	address_map_free(&kernel->modules);
	address_map_free(&kernel->generated);
	VECTOR_FREE(&kernel->running);
	VECTOR_FREE(&kernel->unnamed_bpf);
	kallsyms_free(&kernel->kallsyms);
}

static struct binary *core_of(struct kernel *kernel)
{
	if (!kernel->core) {
		AUTO_FREE char *identity = kernel->live ? running_build_id(NULL) : xstrdup("");

		kernel->core = binaries_use(kernel->binaries, IMAGE_KERNEL, kernel->name, identity);
	}
	return kernel->core;
}

bool kernel_use_vmlinux(struct kernel *kernel, const char *path, struct error *err)
{
	AUTO_CLOSE int fd = running_open_vmlinux(path, err);

	if (fd < 0)
		return false;
	core_of(kernel)->file_path = realpath(path, NULL);
	binary_adopt_file(kernel->core, &fd);
	return true;
}

static void locate_running_kernel(struct kernel *kernel)
{
	if (kernel->located || !kernel->live)
		return;
	kernel->located = true;
	kallsyms_locate(&kernel->kallsyms);
	kernel->base = kernel->start = core_of(kernel)->running_base = kernel->kallsyms.stext;
	kernel->end = kernel->kallsyms.etext;
	if (!kernel->base)
		warnings_add(kernel->warnings,
			     "kernel samples have no names: %s hides its addresses "
			     "(kernel.kptr_restrict is "
			     "%" PRId64
			     "). Run as root with 'sysctl kernel.kptr_restrict=1' or lower",
			     kernel->kallsyms.path,
			     file_read_integer("/proc/sys/kernel/kptr_restrict", 0));
}

void kernel_check_visible(struct kernel *kernel)
{
	if (kallsyms_is_hidden(&kernel->kallsyms))
		locate_running_kernel(kernel);
	else
		kallsyms_read_ahead(&kernel->kallsyms);
}

void kernel_finish_reading(struct kernel *kernel)
{
	if (kernel->kallsyms.reading_ahead)
		kallsyms_locate(&kernel->kallsyms);
}

/* Returns the binary, which lasts as long as some of the range stays mapped. */
static struct binary *add_code(struct kernel *kernel, enum image_kind kind, const char *name,
			       const char *identity, uint64_t start, uint64_t size)
{
	struct map_source *source = map_source_new(
		&(struct record_map){ .start = start, .size = size ?: 1, .path = "" });
	struct binary *binary = binaries_use(kernel->binaries, kind, name, identity);

	source->binary = binary;
	address_map_put(kind == IMAGE_MODULE ? &kernel->modules : &kernel->generated,
			(struct mapping){ source->start, source->end, 0, source });
	map_source_release(source);
	return binary;
}

/*
 * A module's size includes its data, which may lie elsewhere, so its range can overlap the next
 * module's. They are added in ascending order, which gives the overlap to the later one.
 */
static void follow_modules(struct kernel *kernel)
{
	AUTO_VECTOR module_list modules = { 0 };
	const int64_t now = clock_monotonic();

	if (kernel->modules_checked &&
	    (!kernel->live || now - kernel->modules_checked < MODULE_CHECK_INTERVAL))
		return;
	kernel->modules_checked = now;
	running_modules(&modules);
	if (modules.count == kernel->running.count &&
	    (!modules.count ||
	     !memcmp(modules.items, kernel->running.items, modules.count * sizeof *modules.items)))
		return;
	kernel->running.count = 0;
	kernel->module_changes++;
	kallsyms_forget_modules(&kernel->kallsyms);
	VECTOR_EACH(module, &modules) {
		VECTOR_PUSH(&kernel->running, *module);
		if (!kernel->live)
			continue;
		/*
		 * Ranges are only ever replaced, since a removed module's samples may still be
		 * queued.
		 */
		AUTO_FREE char *identity = running_build_id(module->name);

		add_code(kernel, IMAGE_MODULE, module->name, identity, module->start, module->size)
			->running_base = module->start;
	}
}

static void forget_bpf(struct kernel *kernel)
{
	for (size_t i = kernel->generated.count; i--;) {
		const struct mapping code = kernel->generated.items[i];

		if (text_starts_with(code.source->binary->path, BPF_NAME_PREFIX))
			address_map_put(&kernel->generated,
					(struct mapping){ .start = code.start, .end = code.end });
	}
}

/* Finds the programs that no record announced: older ones, and those whose record was lost. */
static void list_bpf(struct kernel *kernel)
{
	kernel->unnamed_bpf.count = 0;
	loaded_bpf_list(&kernel->unnamed_bpf);
	if (kernel->unnamed_bpf.count)
		forget_bpf(kernel);
	kernel->bpf_listed = clock_monotonic();
	kernel->missed_records = false;
}

/*
 * The function's full name from kallsyms. NULL if it is gone, or another program has its address by
 * now.
 */
static const char *full_bpf_name(struct kernel *kernel, const struct bpf_function *function)
{
	struct kallsyms_symbol symbol;

	if (!kallsyms_find(kallsyms_loadable(&kernel->kallsyms), function->start, function->size,
			   &symbol) ||
	    symbol.address != function->start ||
	    strncmp(symbol.name, function->name, BPF_TAGGED_LENGTH) != 0)
		return NULL;
	return symbol.name;
}

/* A program that has gone since it was listed keeps the shorter name that the listing gave. */
static void name_listed_bpf(struct kernel *kernel)
{
	bool may_be_stale = kernel->kallsyms.loadable.loaded;

	VECTOR_EACH(function, &kernel->unnamed_bpf) {
		if (!function->size)
			continue;
		if (may_be_stale && !full_bpf_name(kernel, function)) {
			kallsyms_forget_modules(&kernel->kallsyms);
			may_be_stale = false;
		}
		add_code(kernel, IMAGE_JIT, full_bpf_name(kernel, function) ?: function->name, "",
			 function->start, function->size);
	}
	VECTOR_FREE(&kernel->unnamed_bpf);
}

/*
 * What only kallsyms knows: trampolines, and programs that could not be listed. The space after one
 * may hold code with no symbol, such as a seccomp filter, so a guess at its size is kept short.
 */
static void find_older_generated_code(struct kernel *kernel)
{
	const struct kallsyms_table *table = kallsyms_loadable(&kernel->kallsyms);

	kernel->knows_older_generated = true;
	for (size_t i = 0; i < table->entries.count; i++) {
		const struct kallsyms_symbol listed = kallsyms_at(table, i, LONGEST_TRAMPOLINE);

		if ((!strcmp(listed.owner, "bpf") ||
		     text_starts_with(listed.owner, "__builtin__")) &&
		    !address_map_find(&kernel->generated, listed.address))
			add_code(kernel, IMAGE_JIT, listed.name, "", listed.address, listed.size);
	}
}

void kernel_note_symbol(struct kernel *kernel, const struct record *record)
{
	const uint64_t start = record->kernel_symbol.start, size = record->kernel_symbol.size;

	if (!record->kernel_symbol.removed) {
		if (*record->kernel_symbol.name)
			add_code(kernel, IMAGE_JIT, record->kernel_symbol.name, "", start, size);
		return;
	}
	address_map_put(&kernel->generated,
			(struct mapping){ .start = start, .end = start + size });
	VECTOR_EACH(function, &kernel->unnamed_bpf)
		if (function->start == start)
			function->size = 0;
}

void kernel_scan_generated(struct kernel *kernel)
{
	address_map_free(&kernel->generated);
	kallsyms_forget_modules(&kernel->kallsyms);
	kernel->knows_older_generated = false;
	list_bpf(kernel);
}

/* The map's offset is the address of one symbol, and its name ends in that symbol's name. */
static void map_recorded_kernel(struct kernel *kernel, const struct map_source *source,
				uint64_t anchor)
{
	AUTO_FREE char *running = running_build_id(NULL);
	const bool same_build = *running && !strcmp(running, source->build_id);
	uint64_t running_anchor = 0;

	if (same_build || (kernel->same_host && !*source->build_id)) {
		kallsyms_locate(&kernel->kallsyms);
		running_anchor = text_ends_with(source->path, "_stext") ? kernel->kallsyms.stext
									: kernel->kallsyms.text;
	}
	const bool is_running = running_anchor && (same_build || running_anchor == anchor);

	binary_end_use(kernel->core);
	kernel->core = binaries_use(kernel->binaries, IMAGE_KERNEL, kernel->name,
				    is_running ? running : source->build_id);
	kernel->core->running_base = is_running ? kernel->kallsyms.stext : 0;
	kernel->base =
		anchor && is_running ? anchor + (kernel->kallsyms.stext - running_anchor) : anchor;
	kernel->start = source->start;
	kernel->end = source->end > source->start ? source->end : UINT64_MAX;
}

/* "[ext4]" or "/lib/modules/.../snd-hda.ko.xz" becomes the name that the kernel uses. */
static char *module_name(const char *path)
{
	const char *base = text_base_name(path);
	char *name = xstrdup(base + (*base == '['));

	name[strcspn(name, ".]")] = '\0';
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

static void map_recorded_module(struct kernel *kernel, const struct map_source *source)
{
	AUTO_FREE char *name = module_name(source->path);
	struct binary *binary =
		add_code(kernel, IMAGE_MODULE, source->path[0] == '/' ? source->path : name,
			 source->build_id, source->start, source->end - source->start);

	if (!kernel->core || !kernel->core->running_base)
		return;
	AUTO_FREE char *identity = running_build_id(name);

	follow_modules(kernel);
	VECTOR_EACH(module, &kernel->running)
		if (!strcmp(module->name, name) &&
		    (*source->build_id ? !strcmp(identity, source->build_id)
				       : module->start == source->start))
			binary->running_base = module->start;
}

void kernel_map(struct kernel *kernel, struct map_source *source, uint64_t offset)
{
	if (text_starts_with(source->path, RECORDED_KERNEL))
		map_recorded_kernel(kernel, source, offset);
	else if (source->path[0] == '/' || source->path[0] == '[')
		map_recorded_module(kernel, source);
	else
		add_code(kernel, IMAGE_JIT, source->path, "", source->start,
			 source->end - source->start);
}

static bool is_module(const struct binary *binary, const char *owner)
{
	if (binary->path[0] != '/')
		return !strcmp(binary->path, owner);
	AUTO_FREE char *name = module_name(binary->path);

	return !strcmp(name, owner);
}

static struct place named_place(struct kernel *kernel, struct binary *binary, uint64_t offset,
				uint64_t size)
{
	const bool module = binary->kind == IMAGE_MODULE;
	struct place place = { .binary = binary, .offset = offset };
	struct kallsyms_symbol found;

	if (!binary->running_base || binary->file || offset >= size ||
	    !kallsyms_find_function(&kernel->kallsyms, binary->running_base + offset,
				    LONGEST_FUNCTION, &found) ||
	    found.address < binary->running_base || (module && !is_module(binary, found.owner)))
		return place;
	const uint64_t start = found.address - binary->running_base;

	place.symbol = (struct image_symbol){ start, MIN(found.size, size - start), found.name };
	return place;
}

static struct place loadable_place(struct kernel *kernel, uint64_t address)
{
	const struct mapping *mapping = address_map_find(&kernel->generated, address);

	if (mapping) {
		const struct map_source *source = mapping->source;

		return (struct place){ source->binary,
				       address - source->start,
				       { 0, source->end - source->start, source->binary->path } };
	}
	mapping = address_map_find(&kernel->modules, address);
	if (!mapping)
		return (struct place){ 0 };
	return named_place(kernel, mapping->source->binary, address - mapping->source->start,
			   mapping->source->end - mapping->source->start);
}

struct place kernel_place(struct kernel *kernel, uint64_t address)
{
	locate_running_kernel(kernel);
	const bool in_core = address >= kernel->start && address < kernel->end;

	if (kernel->live && kernel->base && !in_core) {
		follow_modules(kernel);
		if (kernel->missed_records &&
		    clock_monotonic() - kernel->bpf_listed >= BPF_LISTING_INTERVAL)
			list_bpf(kernel);
		name_listed_bpf(kernel);
		if (!kernel->knows_older_generated && !loadable_place(kernel, address).symbol.name)
			find_older_generated_code(kernel);
	}
	/* A recording's map of the kernel may span its modules. */
	if (!kernel->live || !in_core) {
		const struct place place = loadable_place(kernel, address);

		if (place.binary)
			return place;
	}
	/*
	 * Without the kernel's base address, the offset would be the live address, which is never
	 * stored.
	 */
	if (!kernel->base && (kernel->live || kernel->end))
		return (struct place){ .binary = core_of(kernel) };
	if (!in_core)
		return (struct place){ 0 };
	return named_place(kernel, kernel->core, address - kernel->base,
			   kernel->kallsyms.etext - kernel->kallsyms.stext);
}

uint64_t kernel_module_changes(struct kernel *kernel)
{
	follow_modules(kernel);
	return kernel->module_changes;
}

bool kernel_find_function(struct kernel *kernel, uint64_t address, struct kallsyms_symbol *symbol)
{
	locate_running_kernel(kernel);
	if (!kernel->base)
		return false;
	const bool in_core = address >= kernel->start && address < kernel->end;

	if (!in_core)
		follow_modules(kernel);
	return kallsyms_find_function(&kernel->kallsyms, address,
				      in_core ? LONGEST_FUNCTION : LONGEST_GENERATED, symbol);
}

bool kernel_find_variable(struct kernel *kernel, uint64_t address, struct kallsyms_symbol *symbol)
{
	const struct kallsyms_table *table = kallsyms_data(&kernel->kallsyms);

	/*
	 * A variable that seems this large is the last of its section, and its true size is
	 * unknown.
	 */
	return kallsyms_find(table, address, LARGEST_VARIABLE, symbol) &&
	       (symbol->size < LARGEST_VARIABLE || symbol->address == address);
}

bool kernel_is_idle_loop(struct kernel *kernel, uint64_t address)
{
	/* A tick that arrives while interrupts are off is seen where the loop turns them on. */
	static const char *const words[] = {
		"safe_halt", "do_idle",        "default_idle",      "cpu_idle",
		"cpuidle_",  "intel_idle",     "acpi_idle",         "mwait_idle",
		"poll_idle", "tick_nohz_idle", "cpu_startup_entry", "hypercall_sched_op"
	};
	struct kallsyms_symbol symbol;

	if (!kernel_find_function(kernel, address, &symbol))
		return !kernel->base;
	if (address >= kernel->kallsyms.idle_start && address < kernel->kallsyms.idle_end)
		return true;
	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (strstr(symbol.name, words[i]))
			return true;
	return false;
}
