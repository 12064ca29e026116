#include "control/common/event_option.h"

#include <string.h>

#include "lib/base/memory.h"

bool event_option_split(text_list *specs, const char *value, struct error *err)
{
	AUTO(text_list_free) text_list items = { 0 };

	text_split(&items, value, ',');
	VECTOR_EACH(item, &items)
		VECTOR_PUSH(specs, xstrdup(*item + strspn(*item, " ")));
	return items.count || fail(err, "name an event: pchelp lists them");
}
