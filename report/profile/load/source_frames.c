/*
 * A session holds each source frame as a caller of the native frame that runs it: see
 * lib/image/source_code.h. Showing native frames drops the former. Showing both drops the latter,
 * so that time in an interpreter's loop is its function's own. Showing source frames drops every
 * native one, except from stacks that have nothing else.
 */
#include "report/profile/load/source_frames.h"

#include "lib/image/source_code.h"

enum role {
	NATIVE,
	SOURCE,
	GAP
};

/* What a stored frame has become, for its callees. */
struct rewritten {
	uint32_t frame; /* in the new tree: itself, or the nearest caller that is shown */
	enum role role;
	bool under_source, truncated;
};

struct rewrite {
	enum frames_shown shown;
	enum role *roles; /* by image */
	struct rewritten *frames;
	struct frame_tree tree;
};

static bool has_source(const struct tally *tally)
{
	TABLE_EACH(const struct tally_image, image, &tally->images)
		if (image->kind == IMAGE_SOURCE)
			return true;
	return false;
}

bool source_frames_appear(const struct tally *tally, enum frames_shown shown)
{
	return shown != FRAMES_NATIVE && has_source(tally);
}

static struct rewritten caller_of(const struct rewrite *rewrite, uint32_t caller)
{
	return tally_is_frame(caller)
		       ? rewrite->frames[caller]
		       : (struct rewritten){ .frame = caller,
					     .truncated = caller == TALLY_TRUNCATED };
}

static bool hides_native_callee(const struct rewrite *rewrite, const struct rewritten *caller)
{
	if (rewrite->shown == FRAMES_SOURCE)
		return caller->under_source;
	return rewrite->shown == FRAMES_BOTH && caller->role == SOURCE;
}

static struct rewritten rewrite_frame(struct rewrite *rewrite, struct tally_frame frame)
{
	const struct rewritten caller = caller_of(rewrite, frame.caller);
	struct rewritten result = caller;

	result.role = rewrite->roles[frame.image];
	if (result.role == NATIVE ? hides_native_callee(rewrite, &caller)
				  : rewrite->shown == FRAMES_NATIVE)
		return result;
	if (result.role == GAP)
		return caller_of(rewrite, TALLY_TRUNCATED);
	frame.caller = caller.frame;
	if (result.role == SOURCE && rewrite->shown == FRAMES_SOURCE && !caller.under_source)
		frame.caller = caller.truncated ? TALLY_TRUNCATED : TALLY_NONE;
	result.under_source |= result.role == SOURCE;
	result.frame = frame_tree_add(&rewrite->tree, frame);
	return result;
}

static void rewrite_leaf(const struct rewrite *rewrite, struct tally_frame *leaf)
{
	const struct rewritten caller = caller_of(rewrite, leaf->caller);

	if (hides_native_callee(rewrite, &caller))
		*leaf = rewrite->tree.items[caller.frame].frame;
	else
		leaf->caller = caller.frame;
}

void source_frames_choose(struct tally *tally, struct session_timeline *timeline,
			  enum frames_shown shown)
{
	if (!tally->frames.count || !has_source(tally))
		return;
	AUTO_FREE enum role *roles = xcalloc(tally->images.count, sizeof *roles);
	AUTO_FREE struct rewritten *frames = xcalloc(tally->frames.count, sizeof *frames);
	struct rewrite rewrite = { shown, roles, frames, frame_tree_empty() };

	for (uint32_t i = 0; i < tally->images.count; i++) {
		const struct tally_image *image = tally_image(tally, i);

		if (image->kind == IMAGE_SOURCE)
			roles[i] = strcmp(image->key.path, SOURCE_GAP) == 0 ? GAP : SOURCE;
	}
	for (uint32_t i = 0; i < tally->frames.count; i++)
		frames[i] = rewrite_frame(&rewrite, *tally_frame(tally, i));
	TABLE_EACH(struct tally_count, count, &tally->counts)
		rewrite_leaf(&rewrite, &count->key.leaf);
	TABLE_EACH(struct timeline_bin, bin, &timeline->bins)
		rewrite_leaf(&rewrite, &bin->key.count.leaf);
	TABLE_EACH(struct tally_lock, lock, &tally->locks)
		rewrite_leaf(&rewrite, &lock->key.site);
	frame_tree_free(&tally->frames);
	tally->frames = rewrite.tree;
}
