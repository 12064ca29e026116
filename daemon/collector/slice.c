#include "daemon/collector/slice.h"

#include "lib/store/tally_contents.h"

void slice_init(struct slice *slice)
{
	*slice = (struct slice){ .serial = 1 };
	tally_init(&slice->tally);
}

void slice_free(struct slice *slice)
{
	VECTOR_EACH(job, &slice->jobs)
		naming_job_free(job);
	VECTOR_FREE(&slice->jobs);
	tally_free(&slice->tally);
}

uint32_t slice_image(struct slice *slice, struct binary *binary)
{
	if (binary->slice == slice->serial)
		return binary->slice_image;
	const uint32_t image =
		tally_add_image(&slice->tally, binary->kind, binary->path, binary->identity);

	if (image == slice->jobs.count)
		VECTOR_PUSH(&slice->jobs, (struct naming_job){ .binary = binary_hold(binary) });
	if (binary->file_path)
		tally_image(&slice->tally, image)->file =
			pool_intern(&slice->tally.strings, binary->file_path);
	binary->slice = slice->serial;
	binary->slice_image = image;
	return image;
}

struct tally_frame slice_frame(struct slice *slice, const struct place *place, uint32_t caller)
{
	const uint32_t image = slice_image(slice, place->binary);
	struct naming_job *job = &slice->jobs.items[image];
	struct tally_image *named = tally_image(&slice->tally, image);

	if (!job->file)
		job->file = shared_file_hold(place->binary->file);
	if (place->symbol.name && !tally_find_symbol(named, place->offset)) {
		named->names = NAMES_FULL;
		tally_add_symbol(&slice->tally, image, place->symbol);
	}
	return (struct tally_frame){ .offset = place->offset, .image = image, .caller = caller };
}

uint64_t slice_abandon(struct slice *slice)
{
	struct slice old = *slice;
	uint64_t samples = 0;

	slice_init(slice);
	slice->serial = old.serial + 1;
	slice->tally.start = old.tally.start;
	slice->tally.end = old.tally.end;
	TABLE_EACH(const struct tally_loss, loss, &old.tally.losses)
		tally_add_loss(&slice->tally, loss);
	TABLE_EACH(const struct tally_count, count, &old.tally.counts) {
		tally_add_loss(&slice->tally, &(struct tally_loss){ .key.event = count->key.event,
								    .lost = count->samples });
		samples += count->samples;
	}
	slice_free(&old);
	return samples;
}

void slice_note_offset(struct slice *slice, const struct tally_frame *frame)
{
	if (frame->image < slice->jobs.count && slice->jobs.items[frame->image].file)
		VECTOR_PUSH(&slice->jobs.items[frame->image].offsets, frame->offset);
}

static void note_place(void *slice, const struct tally_frame *place)
{
	slice_note_offset(slice, place);
}

void slice_send_for_naming(struct slice *slice, struct namer *namer, bool may_block)
{
	AUTO_VECTOR naming_jobs sent = { 0 };

	tally_visit_places(&slice->tally, note_place, slice);
	VECTOR_EACH(job, &slice->jobs) {
		if (job->offsets.count)
			VECTOR_PUSH(&sent, { binary_hold(job->binary), job->file, job->offsets });
		else
			shared_file_release(job->file);
		*job = (struct naming_job){ .binary = job->binary };
	}
	namer_submit(namer, sent.items, sent.count, may_block);
}

void slice_end(struct slice *slice, struct namer *namer, bool may_block)
{
	slice_send_for_naming(slice, namer, may_block);
	VECTOR_EACH(job, &slice->jobs)
		naming_job_free(job);
	slice->jobs.count = 0;
	slice->serial++;
}
