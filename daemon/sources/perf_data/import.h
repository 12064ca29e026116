/* Turns a recording into a new session file, through the collector. */
#pragma once

#include "daemon/sources/perf_data/perf_data.h"
#include "lib/image/locate.h"
#include "lib/store/writer.h"

struct import_options {
	const char *session; /* must not exist; the caller removes it after a failure */
	struct session_options store;
	uint32_t separate;
	struct image_search *search; /* its image paths may hold copies of the recorded files */
	/* Is called now and then with the bytes read so far. `total` is 0 for a pipe. */
	void (*progress)(void *context, uint64_t bytes, uint64_t total, uint64_t samples);
	void *context;
};

struct import_result {
	uint64_t samples, lost;
	text_list warnings; /* the caller frees them */
};

bool import_recording(struct perf_data *data, const struct import_options *options,
		      struct import_result *result, struct error *err);
