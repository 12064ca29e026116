/*
 * Names the offsets that were hit, on a thread and in a sandbox of its own, and stores the symbols.
 * Counts never wait for it.
 */
#pragma once

#include "daemon/process/binary.h"
#include "daemon/writer/committer.h"

typedef VECTOR(uint64_t) offset_list;

/*
 * Offsets to name in one binary. The job holds references to the binary and its file. A job with no
 * offsets only has the sandbox read the symbols now, before the file can change.
 */
struct naming_job {
	struct binary *binary;
	struct shared_file *file;
	offset_list offsets;
};

typedef VECTOR(struct naming_job) naming_jobs;

struct namer;

struct namer *namer_start(struct committer *committer, struct warnings *warnings,
			  struct error *err);
void namer_free(struct namer *namer);

/* Has its sandbox started before the first job. namer_wait waits for that too. */
void namer_prepare(struct namer *namer);
/* Takes the jobs' contents over. When it is far behind, it drops them or, if `may_block`, waits. */
void namer_submit(struct namer *namer, struct naming_job *jobs, size_t count, bool may_block);
/* Until every job is done and its names are stored. */
bool namer_wait(struct namer *namer, struct error *err);
void naming_job_free(struct naming_job *job);
