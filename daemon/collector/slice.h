/* The slice being filled: a tally, and for each of its images the file that can name it. */
#pragma once

#include "daemon/writer/namer.h"

struct slice {
	struct tally tally;
	uint64_t serial;  /* counts from 1 */
	naming_jobs jobs; /* one for each image; they get their offsets when the slice ends */
};

void slice_init(struct slice *slice);
void slice_free(struct slice *slice);

uint32_t slice_image(struct slice *slice, struct binary *binary);
/* Also stores the place's symbol, if it has one. */
struct tally_frame slice_frame(struct slice *slice, const struct place *place, uint32_t caller);

/* Empties it but for its losses, to which its samples are added. Returns how many those were. */
uint64_t slice_abandon(struct slice *slice);

/* Has a frame named that is not in the tally yet. */
void slice_note_offset(struct slice *slice, const struct tally_frame *frame);
/* Hands the offsets that were hit so far, and their files, to the namer. The slice goes on. */
void slice_send_for_naming(struct slice *slice, struct namer *namer, bool may_block);
/* Sends what was hit to be named. The caller then moves the tally away. */
void slice_end(struct slice *slice, struct namer *namer, bool may_block);
