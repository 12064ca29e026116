#include "daemon/kernel/symbol_query.h"

#include <stdio.h>

#include "daemon/kernel/query_slot.h"
#include "daemon/sources/bpf/programs.h"
#include "events/open.h"
#include "lib/base/memory.h"
#include "lib/base/pool.h"
#include "lib/base/text.h"

BPF_EMBED(symbol_query_object, "daemon/kernel/symbol_query.bpf.o");

struct symbol_query {
	struct programs programs;
	int program_fd, slots_fd;
	VECTOR(struct kallsyms_symbol) known; /* ascending */
	struct pool texts;
};

struct symbol_query *symbol_query_open(void)
{
	const struct event_access access = event_access();

	if (!access.admin && !access.perfmon)
		return NULL;
	struct symbol_query *query = xcalloc(1, sizeof *query);

	if (!programs_open(&query->programs, &symbol_query_object, "", NULL) ||
	    !programs_load(&query->programs, NULL)) {
		symbol_query_close(query);
		return NULL;
	}
	query->program_fd = bpf_program__fd(bpf_object__next_program(query->programs.object, NULL));
	query->slots_fd = programs_map_fd(&query->programs, "slots");
	return query;
}

void symbol_query_forget(struct symbol_query *query)
{
	VECTOR_FREE(&query->known);
	pool_free(&query->texts);
}

void symbol_query_close(struct symbol_query *query)
{
	if (!query)
		return;
	symbol_query_forget(query);
	programs_close(&query->programs);
	free(query);
}

static bool ask(const struct symbol_query *query, struct query_slot *slot)
{
	LIBBPF_OPTS(bpf_test_run_opts, run);
	const uint32_t first = 0;

	return !bpf_map_update_elem(query->slots_fd, &first, slot, BPF_ANY) &&
	       !bpf_prog_test_run_opts(query->program_fd, &run) && !run.retval &&
	       !bpf_map_lookup_elem(query->slots_fd, &first, slot);
}

uint64_t symbol_query_address(struct symbol_query *query, const char *name)
{
	struct query_slot slot = { 0 };

	snprintf(slot.text, sizeof slot.text, "%s", name);
	return ask(query, &slot) ? slot.address : 0;
}

/* Of several names for one function the kernel gives the first, such as a 32-bit entry point's. */
static const char *best_alias(struct symbol_query *query, const char *name, uint64_t address)
{
	static const struct {
		const char *given, *better;
	} prefixes[] = {
		{ "__ia32_sys_", "__x64_sys_" },
		{ "__do_sys_", "__x64_sys_" },
		{ "__pi_", "" },
	};

	for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
		if (!text_starts_with(name, prefixes[i].given))
			continue;
		AUTO_FREE char *alias =
			xasprintf("%s%s", prefixes[i].better, name + strlen(prefixes[i].given));

		if (symbol_query_address(query, alias) == address)
			return pool_intern(&query->texts, alias);
	}
	return pool_intern(&query->texts, name);
}

static bool ask_about(struct symbol_query *query, uint64_t address, struct kallsyms_symbol *symbol)
{
	struct query_slot slot = { .address = address };
	char *rest = slot.text;

	if (!address || !ask(query, &slot))
		return false;
	const char *name = strsep(&rest, "+");

	if (!rest)
		return false;
	symbol->address = address - strtoull(rest, &rest, 16);
	symbol->size = *rest == '/' ? strtoull(rest + 1, &rest, 16) : 0;
	if (address - symbol->address >= symbol->size)
		return false;
	rest += strspn(rest, " [");
	symbol->owner = pool_intern_bytes(&query->texts, rest, strcspn(rest, "]"));
	symbol->name = best_alias(query, name, symbol->address);
	return true;
}

bool symbol_query_find(struct symbol_query *query, uint64_t address, struct kallsyms_symbol *symbol)
{
	const size_t after = COUNT_UP_TO(query->known.items, query->known.count, address, address);

	if (after) {
		*symbol = query->known.items[after - 1];
		if (address - symbol->address < symbol->size)
			return true;
	}
	if (!ask_about(query, address, symbol))
		return false;
	VECTOR_SPLICE(&query->known, after, 0, 1);
	query->known.items[after] = *symbol;
	return true;
}
