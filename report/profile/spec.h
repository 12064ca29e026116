/* A profile specification: the words that say which sessions to read and which samples to keep. */
#pragma once

#include "lib/base/parse.h"
#include "lib/base/text.h"
#include "lib/store/reader.h"

typedef VECTOR(uint64_t) value_list;

/* Terms are ANDed; the items of a list are alternatives, and an empty list matches everything. */
struct spec {
	text_list sessions, excluded_sessions;
	char *archive; /* the root of a pcarchive tree, or NULL */
	/* Patterns for the application, the image holding the sample, either, and neither. */
	text_list applications, libraries, images, excluded_images;
	text_list events, hosts, threads, commands;
	value_list counts, unit_masks;
	number_list cpus, tgids, tids;
	uint32_t modes;  /* bits 1 << enum cpu_mode; 0 for both */
	uint32_t states; /* bits 1 << enum task_state; 0 for all */
	struct session_time since, until;
	text_list words; /* as typed */
};

/* `{ OLD } { NEW }` fills in both sides; any other specification only `after`. */
struct spec_pair {
	struct spec before, after;
	bool differential;
};

/* `now`, in Unix nanoseconds, anchors times such as since:5m. Free `pair` after a failure too. */
bool spec_pair_parse(struct spec_pair *pair, char *const *words, size_t count, int64_t now,
		     struct error *err);
void spec_pair_free(struct spec_pair *pair);

bool spec_pair_names_same_images(const struct spec_pair *pair);
bool spec_wants_host(const struct spec *spec, const char *host);

static inline bool spec_has_range(const struct spec *spec)
{
	return spec->since.kind != TIME_UNSET || spec->until.kind != TIME_UNSET;
}
