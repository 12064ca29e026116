/* Finding a source file that a program names, and reading it as numbered lines. */
#pragma once

#include "report/profile/profile.h"

/* All zeroes looks at the recorded path alone. The caller frees the lists. */
struct source_search {
	text_list directories; /* --search-dirs */
	text_list bases;       /* --base-dirs: prefixes to strip before searching */
	text_list roots;       /* --root and archive: trees that mirror the recorded paths */
};

struct source_file {
	char *path;       /* where it was found */
	int64_t modified; /* Unix nanoseconds */
	char *staleness;  /* a sentence, if it has changed since the code was built; else NULL */
	/* Line N is items[N - 1]: valid UTF-8 with its tabs, and without its line ending. */
	VECTOR(const char *) lines;
	struct buffer text;
};

/*
 * How many messages of each kind a report has had. Only the first few name their files, since a
 * checkout that has moved or changed would give one for each. The counts start at zero.
 */
struct source_messages {
	size_t missing, withheld, stale, moved;
	bool missing_is_usual; /* the report refers to libraries' files too, so do not warn of it */
};

/*
 * Opens a file that one of the profile's images names, and adds to the profile's warnings if it is
 * missing or has changed. Fails with EPERM if source_access.h forbids showing it.
 */
struct source_file *source_file_open(struct profile *profile, uint32_t image, const char *path,
				     const struct source_search *search,
				     struct source_messages *messages, struct error *err);
void source_file_close(struct source_file *file);
DEFINE_AUTO(source_file, source_file_close)
