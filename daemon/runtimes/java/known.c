#include "daemon/runtimes/java/known.h"

#include "lib/store/digest.h"

static size_t count_up_to(const struct known_list *list, uint64_t address)
{
	return COUNT_UP_TO(list->entries.items, list->entries.count, start, address);
}

struct known_code *known_list_search(const struct known_list *list, uint64_t start, uint64_t end)
{
	const size_t next = count_up_to(list, end - 1);
	struct known_code *known = next ? list->entries.items[next - 1].known : NULL;

	return known && known->end > start ? known : NULL;
}

static size_t footprint(const struct java_code *code)
{
	return 2 * sizeof(struct known_code) + code->text.capacity +
	       code->methods.capacity * (sizeof *code->methods.items + sizeof(struct place)) +
	       code->scopes.capacity * sizeof *code->scopes.items +
	       code->points.capacity * sizeof *code->points.items +
	       code->spans.capacity * sizeof *code->spans.items;
}

struct known_code *known_list_add(struct known_list *list, const struct known_code *new)
{
	struct known_code *known = xmemdup(new, sizeof *new);
	const size_t index = count_up_to(list, known->start);
	const char *name = known->code.text.items;

	known->name_hash = stable_digest(STABLE_DIGEST_START, name, strlen(name));
	known->functions = xcalloc(known->code.methods.count + 1, sizeof *known->functions);
	known->bytes = footprint(&known->code);
	list->bytes += known->bytes;
	VECTOR_SPLICE(&list->entries, index, 0, 1);
	list->entries.items[index] = (struct known_entry){ known->start, known };
	return known;
}

void known_list_drop(struct known_list *list, struct known_code *known)
{
	VECTOR_SPLICE(&list->entries, count_up_to(list, known->start) - 1, 1, 0);
	memset(list->recent, 0, sizeof list->recent);
	VECTOR_PUSH(&list->dropped, known);
}

static void free_known(struct known_list *list, struct known_code *known)
{
	for (size_t i = 0; i < known->code.methods.count; i++)
		binary_end_use(known->functions[i].binary);
	list->bytes -= known->bytes;
	free(known->functions);
	java_code_free(&known->code);
	free(known);
}

void known_list_tidy(struct known_list *list)
{
	while (list->dropped.count)
		free_known(list, list->dropped.items[--list->dropped.count]);
}

void known_list_free(struct known_list *list)
{
	known_list_tidy(list);
	VECTOR_EACH(entry, &list->entries)
		free_known(list, entry->known);
	if (list->entries.count)
		memset(list->recent, 0, sizeof list->recent);
	VECTOR_FREE(&list->entries);
	VECTOR_FREE(&list->dropped);
}
