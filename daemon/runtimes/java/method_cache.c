#include "daemon/runtimes/java/method_cache.h"

#include "lib/base/hash.h"
#include "lib/base/memory.h"

enum {
	SLOTS = 16384,
	MOST_BYTES = 4 << 20,
};

struct slot {
	uint64_t jvm, method, stamp;
	struct method_facts facts;
};

/* The sandbox has one thread. */
static struct slot *slots[SLOTS];
static size_t bytes;

static size_t footprint(const struct slot *slot)
{
	return sizeof *slot + strlen(slot->facts.name) + strlen(slot->facts.file) +
	       slot->facts.lines.capacity * sizeof *slot->facts.lines.items;
}

static void empty(struct slot **slot)
{
	if (!*slot)
		return;
	bytes -= footprint(*slot);
	method_facts_free(&(*slot)->facts);
	free(TAKE(*slot));
}

const struct method_facts *method_cache_read(struct jvm_reader *reader, uint64_t method)
{
	struct slot **slot = &slots[hash_fold(method ^ reader->serial << 48) % SLOTS];
	struct slot fresh = { reader->serial, method, java_stamp_method(reader, method), { 0 } };

	if (*slot && (*slot)->facts.is_permanent && !reader->has_agent &&
	    (*slot)->jvm == fresh.jvm && (*slot)->method == method && (*slot)->stamp == fresh.stamp)
		return &(*slot)->facts;
	if (!method_facts_read(reader, jvm_get(reader, method, VM_METHOD_BODY), &fresh.facts))
		return NULL;
	if (bytes > MOST_BYTES)
		for (size_t i = 0; i < SLOTS; i++)
			empty(&slots[i]);
	empty(slot);
	*slot = xmemdup(&fresh, sizeof fresh);
	bytes += footprint(*slot);
	return &(*slot)->facts;
}
