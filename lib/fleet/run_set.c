#include <sys/param.h>

#include "lib/fleet/records.h"
#include "lib/fleet/wire.h"

struct member {
	struct uuid {
		char text[sizeof((struct run){ 0 }.uuid)];
	} key;
	uint32_t number;
};

struct run_set run_set_empty(void)
{
	return (struct run_set){ .numbers = TABLE_OF(struct member) };
}

void run_set_add(struct run_set *set, const struct run *run, uint32_t number)
{
	struct uuid uuid = { 0 };
	bool added;

	memcpy(uuid.text, run->uuid, strlen(run->uuid));
	((struct member *)table_upsert(&set->numbers, &uuid, &added))->number = number;
	if (added)
		wire_put_text(&set->rows, run->uuid);
}

uint32_t run_set_read(const struct run_set *set, struct cursor *in)
{
	struct cursor text = cursor_part(in, cursor_varint(in));
	struct uuid uuid = { 0 };

	cursor_copy(&text, uuid.text, MIN(text.left, sizeof uuid.text));
	const struct member *member = table_find(&set->numbers, &uuid);

	if (!member)
		cursor_fail(in);
	return member ? member->number : 0;
}

void run_set_free(struct run_set *set)
{
	buffer_free(&set->rows);
	table_free(&set->numbers);
}
