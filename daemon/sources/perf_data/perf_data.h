/* A perf.data file, pipe or directory, as decoded records in time order. */
#pragma once

#include "daemon/sources/perf_data/input.h"
#include "daemon/sources/perf_data/recording.h"
#include "lib/base/memory.h"

struct perf_data;

struct perf_data_sink {
	bool (*handle)(void *context, const struct record *record, struct error *err);
	/* Optional. `total` is 0 for a pipe. */
	void (*progress)(void *context, uint64_t bytes, uint64_t total);
	void *context;
};

/* "-" is standard input. Setting `*cancelled`, which is optional, makes reading fail. */
struct perf_data *perf_data_open(const char *path, const volatile sig_atomic_t *cancelled,
				 struct error *err);
void perf_data_close(struct perf_data *data);
DEFINE_AUTO(perf_data, perf_data_close)

/* What is known so far: a pipe describes itself as it goes. */
struct recording *perf_data_recording(struct perf_data *data);
/* When a file was last written, in Unix nanoseconds; 0 for a pipe. */
int64_t perf_data_modified(const struct perf_data *data);

/* Hands over every record. Each one's event is among those of the recording's run by then. */
bool perf_data_read(struct perf_data *data, const struct perf_data_sink *sink, struct error *err);
