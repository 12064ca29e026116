#include "report/profile/load/name_advice.h"

#include "lib/image/debug_package.h"
#include "report/profile/escape.h"
#include "report/profile/naming.h"

enum {
	MUCH_PERCENT = 10,
	MOST_IMAGES = 5
};

/* The samples of each image that lack a name in one way. */
struct shortfall {
	uint64_t *by_image, sum;
};

static void shortfall_free(struct shortfall *shortfall)
{
	free(shortfall->by_image);
}

static uint32_t worst_image(const struct profile *profile, const struct shortfall *shortfall)
{
	uint32_t worst = 0;

	for (uint32_t image = 0; image < profile->tally.images.count; image++)
		worst = shortfall->by_image[image] > shortfall->by_image[worst] ? image : worst;
	return worst;
}

static const char *why_unnamed(const struct profile *profile, uint32_t number)
{
	const struct tally_image *image = tally_image(&profile->tally, number);

	if (image->kind == IMAGE_JIT)
		return "generated code needs a perf map or jitdump: try node --perf-basic-prof, or "
		       "java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit";
	if (image->kind == IMAGE_UNKNOWN)
		return "these addresses lay in no known mapping";
	if (image->names == NAMES_FULL)
		return "no symbol covers these addresses: -d lists them";
	if (image->kind == IMAGE_KERNEL || image->kind == IMAGE_MODULE)
		return profile_is_imported(profile)
			       ? "perf.data holds no kernel names, and the import could not read "
				 "those of the kernel that was recorded: install its debug "
				 "package, "
				 "or name the directory of its build with --image-path"
			       : "kernel names were hidden: record as root, or install the "
				 "kernel's "
				 "debug package";
	if (image->names != NAMES_UNREAD)
		return "it is stripped: install its debug package (-dbgsym, -debuginfo), give an "
		       "unstripped build with --image-path, or try --debuginfod";
	if (!*image->key.identity)
		return "its file was gone or had changed, and no build ID was recorded for it: "
		       "name "
		       "a directory that has the right file with --image-path";
	return naming_why_unread(profile, number)
		       ?: "its file could not be read: give a copy with --image-path, or try "
			  "--debuginfod";
}

static void warn_of_unnamed(struct profile *profile, struct shortfall *unnamed, uint64_t total)
{
	profile_warn(profile, "%.0f%% of the samples have no symbol name",
		     percent_of(unnamed->sum, total));
	for (size_t listed = 0; listed < MOST_IMAGES; listed++) {
		const uint32_t worst = worst_image(profile, unnamed);
		const double share = percent_of(unnamed->by_image[worst], total);

		if (listed && share < 1)
			break;
		profile_warn(profile, "%.0f%% are in %s: %s", share,
			     profile_image_path(profile, worst), why_unnamed(profile, worst));
		unnamed->by_image[worst] = 0;
	}
}

/* Rows that are named by address mislead nobody, so this goes in the heading. */
static void hint_at_debug_data(struct profile *profile, const struct shortfall *stripped,
			       uint64_t total)
{
	const char *path = profile_image_path(profile, worst_image(profile, stripped));
	const char *servers = getenv("DEBUGINFOD_URLS");
	AUTO_FREE char *package = debug_package_for(path);
	AUTO(buffer_free) struct buffer remedy = { 0 };

	if (package)
		buffer_printf(&remedy, "install %s", package);
	else
		buffer_add_text(&remedy, "give its unstripped build with --image-path");
	if (package && !profile->request.settings->debuginfod)
		buffer_printf(&remedy, ", or %sadd --debuginfod",
			      servers && *servers
				      ? ""
				      : "set DEBUGINFOD_URLS=https://debuginfod.elfutils.org and ");
	profile_fact(profile,
		     "%.0f%% of the samples are in stripped code, shown by address. To name those "
		     "of %s, %s.",
		     percent_of(stripped->sum, total), path, buffer_text(&remedy));
}

void name_advice_give(struct profile *profile)
{
	const size_t images = profile->tally.images.count + 1;
	AUTO(shortfall_free) struct shortfall unnamed = { xcalloc(images, sizeof(uint64_t)), 0 };
	AUTO(shortfall_free) struct shortfall stripped = { xcalloc(images, sizeof(uint64_t)), 0 };
	uint64_t total = 0;

	VECTOR_EACH(sample, &profile->samples) {
		struct shortfall *shortfall = NULL;

		total += sample->samples;
		if (profile_function(profile, sample->function)->unnamed)
			shortfall = &unnamed;
		else if (naming_is_by_address(profile, sample->function))
			shortfall = &stripped;
		else
			continue;
		shortfall->by_image[sample->leaf.image] += sample->samples;
		shortfall->sum += sample->samples;
	}
	if (percent_of(unnamed.sum, total) >= MUCH_PERCENT)
		warn_of_unnamed(profile, &unnamed, total);
	if (percent_of(stripped.sum, total) >= MUCH_PERCENT)
		hint_at_debug_data(profile, &stripped, total);
}
