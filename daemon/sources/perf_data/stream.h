/* One file's or pipe's records: perf's own are acted on, and the kernel's gathered into batches. */
#pragma once

#include <zstd.h>

#include "daemon/sources/perf_data/input.h"
#include "daemon/sources/perf_data/recording.h"

struct stream {
	struct input input;
	ZSTD_DStream *inflater;
	struct buffer inflated; /* the start of a record whose end is still compressed */
	bool ended;
};

struct batch {
	struct buffer records;
	bool ends_round; /* perf has emptied every ring once since the last such batch */
};

void stream_close(struct stream *stream);
/* Fills an empty batch. It may stay empty even though the stream has not ended. */
bool stream_read(struct stream *stream, struct recording *recording, struct batch *batch,
		 struct error *err);
