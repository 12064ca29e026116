/* pcarchive: keeps a profile together with the binaries and debug files that its reports need. */
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/message.h"
#include "lib/store/directory.h"
#include "report/cli/archive.h"
#include "report/cli/truncated_binary.h"

struct archive_options {
	const char *directory;
	bool list;
	struct settings settings;
};

static const struct option_spec own_options[] = {
	{ 0, NULL, NULL, "What to do" },
	{ 'o', "output-directory", "DIR", "write the archive in DIR" },
	{ 'l', "list-files", NULL, "list the files that it would hold, and copy nothing" },
	{ 'x', "exclude-dependent", NULL, "leave out libraries and other dependent images" },
};

static bool handle_option(void *context, int id, const char *value, struct error *err)
{
	struct archive_options *options = context;

	options->list |= id == 'l';
	options->settings.exclude_dependent |= id == 'x';
	if (id != 'o')
		return true;
	options->directory = value;
	return (*value && !file_is_same(value, "/")) ||
	       fail(err, "give a directory of the archive's own");
}

static void say_how_to_read(const struct archive *archive)
{
	const text_list *names = &archive->sessions;
	AUTO(buffer_free) struct buffer term = { 0 };

	if (names->count > 1 || strcmp(names->items[0], SESSION_CURRENT) != 0)
		VECTOR_EACH(name, names)
			buffer_printf(&term, "%s%s", term.size ? "," : " session:", *name);
	message_plain("Archived %.1f MB. Read it with: pcreport archive:%s%s",
		      (double)archive->bytes / 1e6, archive->directory, buffer_text(&term));
}

static bool make_archive(const struct archive_options *options, const struct spec_pair *specs,
			 struct error *err)
{
	const struct profile_request request = {
		.settings = &options->settings,
		.spec = &specs->after,
		.reads = { .samples = true,
			   .locks = true,
			   .paths = true,
			   .wakers = true,
			   .stacks = true,
			   .lines = true },
	};

	if (specs->differential)
		return fail(err,
			    "braces are for comparing; archive several sessions with session:A,B");
	if (!options->directory && !options->list)
		return fail(err, "say where to write the archive with --output-directory, or use "
				 "--list-files");
	AUTO_PTR(profile) struct profile *profile = profile_load(&request, err);
	AUTO(archive_free)
	struct archive archive = { .directory = options->list ? NULL : options->directory,
				   .profile = profile };

	if (!profile)
		return false;
	/* What was said of the recording is kept in the session, for its reports. */
	const size_t about_recording = profile->warnings.count;

	if (!archive_add_sessions(&archive, err) || !archive_add_images(&archive, err))
		return false;
	for (size_t i = about_recording; i < profile->warnings.count; i++)
		message_warning("%s", profile->warnings.items[i]);
	if (archive.directory)
		say_how_to_read(&archive);
	return !fflush(stdout) || fail_errno(err, "cannot write the list");
}

int main(int argc, char **argv)
{
	truncated_binary_explain_faults();

	struct archive_options options = { .settings.idle = true };
	AUTO(spec_pair_free) struct spec_pair specs = { 0 };
	const struct option_group groups[] = {
		{ own_options, COUNT_OF(own_options), handle_option, &options },
		settings_location_options(&options.settings),
	};
	const struct command_spec command = {
		.name = "pcarchive",
		.synopsis = "[OPTION]... [PROFILE SPECIFICATION]",
		.summary = "Copy a profile with its binaries and debug files, to read it elsewhere "
			   "or later.",
		.examples = "pcarchive -o before-upgrade\n"
			    "pcreport --lines archive:before-upgrade\n"
			    "pcarchive --list-files ./server\n",
		.groups = groups,
		.group_count = COUNT_OF(groups),
	};
	struct error err = { 0 };
	const int first = options_parse(&command, argc, argv, &err);
	const bool done =
		first >= 0 &&
		spec_pair_parse(&specs, argv + first, (size_t)(argc - first), clock_wall(), &err) &&
		make_archive(&options, &specs, &err);

	settings_free(&options.settings);
	return done ? 0 : message_error("%s", err.message);
}
