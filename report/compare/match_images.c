/*
 * An image that both sides have keeps its path. Of the others, an old one is paired with a new one
 * that has the same file name, or else the same name but for its version. The two main executables
 * are paired whatever their names.
 */
#include "lib/config/recording.h"
#include "report/compare/matching_state.h"

struct used_image {
	const char *key;      /* its path */
	const char *identity; /* of one of its builds */
	const char *partner;  /* the path on the other side; NULL if it has none yet */
	uint64_t weight;      /* of the samples of the processes that it is the executable of */
};

struct image_use {
	const struct comparison *comparison;
	const struct profile *profile;
	struct table images; /* of struct used_image */
	uint32_t *numbers;   /* for each of the profile's images, its place in `images` plus one */
	bool *frames;        /* those that have been visited */
};

static void image_use_free(struct image_use *use)
{
	table_free(&use->images);
	free(use->numbers);
	free(use->frames);
}

static void use_image(struct image_use *use, uint32_t image, uint64_t weight)
{
	if (image == TALLY_NONE)
		return;
	if (!use->numbers[image]) {
		const struct tally_image_key *key = &tally_image(&use->profile->tally, image)->key;
		const char *path = matching_intern(use->comparison, key->path);
		const uint32_t number = table_intern(&use->images, &path, NULL);

		((struct used_image *)table_at(&use->images, number))->identity = key->identity;
		use->numbers[image] = number + 1;
	}
	((struct used_image *)table_at(&use->images, use->numbers[image] - 1))->weight += weight;
}

static void use_stack(struct image_use *use, uint32_t task, struct tally_frame frame,
		      uint64_t weight)
{
	const struct tally *tally = &use->profile->tally;

	use_image(use, tally_task(tally, task)->executable, weight);
	use_image(use, frame.image, 0);
	while (tally_is_frame(frame.caller) && !use->frames[frame.caller]) {
		use->frames[frame.caller] = true;
		frame = *tally_frame(tally, frame.caller);
		use_image(use, frame.image, 0);
	}
}

/* A session may hold more images than were selected from it, even those of the other side. */
static struct image_use find_use(const struct comparison *comparison, enum side_index side)
{
	const struct profile *profile = comparison->sides[side].profile;
	struct image_use use = { comparison, profile, TABLE_OF(struct used_image),
				 xcalloc(profile->tally.images.count + 1, sizeof *use.numbers),
				 xcalloc(profile->tally.frames.count + 1, sizeof *use.frames) };

	VECTOR_EACH(sample, &profile->samples) {
		use_image(&use, sample->application, 0);
		use_stack(&use, sample->task, sample->leaf, sample->samples);
	}
	VECTOR_EACH(lock, &profile->locks)
		use_stack(&use, (*lock)->key.task, (*lock)->key.site, !profile->samples.count);
	return use;
}

static char *whole_path(const char *path)
{
	return xstrdup(path);
}

static char *file_name(const char *path)
{
	return xstrdup(text_base_name(path));
}

/* libz.so.1.3, libc-2.31.so, python3.12, and Cargo's bench-0123456789abcdef. */
static char *name_without_version(const char *path)
{
	enum {
		LEAST_HASH_DIGITS = 8
	};
	struct buffer name = { 0 };

	for (const char *at = text_base_name(path); *at;) {
		const size_t hash = *at == '-' ? strspn(at + 1, "0123456789abcdef") : 0;

		if (hash >= LEAST_HASH_DIGITS)
			at += hash + 1;
		else if (strchr("0123456789.-", *at))
			at++;
		else
			buffer_add_byte(&name, (uint8_t)*at++);
	}
	return buffer_take_text(&name);
}

static const char *name_by(const struct image_use *use, char *(*name_of)(const char *),
			   const struct used_image *image)
{
	AUTO_FREE char *name = name_of(image->key);

	return matching_intern(use->comparison, name);
}

static void pair_by(struct image_use *old, struct image_use *new, char *(*name_of)(const char *))
{
	struct candidate {
		const char *key;
		struct used_image *image;
	};
	AUTO(table_free) struct table candidates = TABLE_OF(struct candidate);

	TABLE_EACH(struct used_image, image, &new->images) {
		const char *name = name_by(new, name_of, image);

		if (!image->partner && *name && !table_find(&candidates, &name))
			((struct candidate *)table_upsert(&candidates, &name, NULL))->image = image;
	}
	TABLE_EACH(struct used_image, image, &old->images) {
		const char *name = name_by(old, name_of, image);
		const struct candidate *found = table_find(&candidates, &name);

		if (found && !image->partner) {
			image->partner = found->image->key;
			found->image->partner = image->key;
		}
	}
}

/* On a whole machine, the busiest program of one hour need not be that of the next. */
static struct used_image *main_executable(const struct image_use *use)
{
	const struct profile *profile = use->profile;
	struct used_image *busiest = NULL;
	bool is_command = false;
	uint64_t total = 0;

	TABLE_EACH(struct used_image, image, &use->images) {
		total += image->weight;
		if (!image->partner && image->weight > (busiest ? busiest->weight : 0))
			busiest = image;
	}
	VECTOR_EACH(run, &profile->runs)
		is_command |= !!run_property(&profile->tally.runs.items[*run], RECORDING_COMMAND);
	return busiest && (double)busiest->weight >= (is_command ? 0.2 : 0.9) * (double)total
		       ? busiest
		       : NULL;
}

static void pair_main_executables(struct image_use *old, struct image_use *new)
{
	struct used_image *then = main_executable(old), *now = main_executable(new);

	if (!then || !now)
		return;
	then->partner = now->key;
	now->partner = then->key;
}

void match_images(struct comparison *comparison)
{
	struct matching *matching = comparison->matching;
	AUTO(image_use_free) struct image_use old = find_use(comparison, OLD_SIDE);
	AUTO(image_use_free) struct image_use new = find_use(comparison, NEW_SIDE);

	pair_by(&old, &new, whole_path);
	pair_by(&old, &new, file_name);
	pair_by(&old, &new, name_without_version);
	pair_main_executables(&old, &new);
	matching->old_paths = xcalloc(old.profile->tally.images.count + 1, sizeof(const char *));
	for (uint32_t image = 0; image < old.profile->tally.images.count; image++) {
		const char *path =
			matching_intern(comparison, profile_image_path(old.profile, image));
		const struct used_image *then = table_find(&old.images, &path);

		matching->old_paths[image] = then && then->partner ? then->partner : path;
		if (!then || !then->partner)
			continue;
		const struct used_image *now = table_find(&new.images, &then->partner);

		if (strcmp(then->identity, now->identity) != 0)
			table_intern(&matching->rebuilt, &now->key, NULL);
	}
}

const char *matching_image(const struct comparison *comparison, const struct profile *profile,
			   uint32_t image)
{
	return comparison_side_of(comparison, profile) == OLD_SIDE
		       ? comparison->matching->old_paths[image]
		       : profile_image_path(profile, image);
}
