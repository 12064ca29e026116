#include "lib/config/session_name.h"

#include <string.h>

#include "lib/base/parse.h"
#include "lib/base/text.h"
#include "lib/config/recording.h"
#include "lib/store/directory.h"

uint64_t session_name_unnamed_number(const char *name)
{
	uint64_t number;

	if (!text_starts_with(name, RECORDING_UNNAMED_PREFIX))
		return 0;
	const char *digits = name + strlen(RECORDING_UNNAMED_PREFIX);

	return *digits != '0' && !digits[strspn(digits, "0123456789")] &&
			       parse_number(digits, 1, INT64_MAX, &number, NULL)
		       ? number
		       : 0;
}

bool session_name_check(const char *name, struct error *err)
{
	if (!*name || *name == '.' || strpbrk(name, "/,") || text_ends_with(name, ".db"))
		return fail(err,
			    "\"%s\" cannot name a session: use a plain name, with no slash, comma, "
			    "leading dot or .db",
			    name);
	if (session_name_unnamed_number(name))
		return fail(err,
			    "\"%s\" would be taken for an old recording, and in time removed: "
			    "choose another name",
			    name);
	return strcmp(name, SESSION_CURRENT) != 0 ||
	       fail(err, "\"" SESSION_CURRENT "\" is the live session: choose another name");
}
