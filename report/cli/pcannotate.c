/* pcannotate: source and assembly with the samples beside each line. */
#include "lib/base/clock.h"
#include "lib/base/message.h"
#include "report/annotate/annotation.h"
#include "report/cli/truncated_binary.h"

enum {
	OPTION_INCLUDE_FILE = OPTION_FIRST_LONG,
	OPTION_EXCLUDE_FILE,
	OPTION_OBJDUMP_PARAMS,
};

static const struct option_spec own_options[] = {
	{ 0, NULL, NULL, "What to show" },
	{ 's', "source", NULL, "annotate source files (the default)" },
	{ 'a', "assembly", NULL, "annotate assembly; with -s, mixed with its source" },
	{ 'o', "output-dir", "DIR", "write each source file under DIR, at its own path" },
	{ 'd', "search-dirs", "DIRS", "look here for source files" },
	{ 'b', "base-dirs", "DIRS", "strip these prefixes from source paths before searching" },
	{ OPTION_INCLUDE_FILE, "include-file", "LIST",
	  "show only source files that match these patterns" },
	{ OPTION_EXCLUDE_FILE, "exclude-file", "LIST", "leave out source files that match" },
	{ OPTION_OBJDUMP_PARAMS, "objdump-params", "WORDS", "further arguments for objdump" },
};

static bool handle_option(void *context, int id, const char *value, struct error *err)
{
	struct annotate_options *options = context;

	switch (id) {
	case 's':
		options->source = true;
		break;
	case 'a':
		options->assembly = true;
		break;
	case 'o':
		options->output_directory = value;
		return *value || fail(err, "give a directory");
	case 'd':
		text_split(&options->search.directories, value, ',');
		break;
	case 'b':
		text_split(&options->search.bases, value, ',');
		break;
	case OPTION_INCLUDE_FILE:
		text_split(&options->included_files, value, ',');
		break;
	case OPTION_EXCLUDE_FILE:
		text_split(&options->excluded_files, value, ',');
		break;
	default:
		text_split(&options->objdump_arguments, value, ' ');
	}
	return true;
}

static void free_options(struct annotate_options *options)
{
	text_list_free(&options->search.directories);
	text_list_free(&options->search.bases);
	text_list_free(&options->search.roots);
	text_list_free(&options->included_files);
	text_list_free(&options->excluded_files);
	text_list_free(&options->objdump_arguments);
	free(options->command_line);
}

static bool check_options(const struct annotate_options *options, const struct spec_pair *specs,
			  struct error *err)
{
	if (specs->differential)
		return fail(err, "one profile is annotated at a time; compare two with pcreport");
	if (options->assembly && options->output_directory)
		return fail(err,
			    "--output-dir is for source alone; redirect the output of --assembly");
	if (options->objdump_arguments.count && !options->assembly)
		return fail(err, "--objdump-params needs --assembly");
	if (options->search.bases.count && !options->search.directories.count)
		return fail(err,
			    "--base-dirs needs --search-dirs, to say where the sources are now");
	return true;
}

static char *join_words(int argc, char **argv)
{
	struct buffer line = { 0 };

	for (int i = 0; i < argc; i++)
		buffer_printf(&line, "%s ", argv[i]);
	return buffer_take_text(&line);
}

static bool annotate(const struct profile_request *request, const struct annotate_options *options,
		     struct error *err)
{
	AUTO_PTR(profile) struct profile *profile = profile_load(request, err);

	if (!profile)
		return false;
	AUTO(annotation_free) struct annotation annotation;

	annotation_init(&annotation, profile, options);
	const bool done = (options->assembly ? annotate_assembly : annotate_source)(&annotation,
										    stdout, err) &&
			  ((!fflush(stdout) && !ferror(stdout)) ||
			   fail_errno(err, "cannot write the output"));

	profile_print_messages(profile);
	return done;
}

int main(int argc, char **argv)
{
	AUTO(free_options)
	struct annotate_options options = { .command_line = join_words(argc, argv) };
	AUTO(settings_free) struct settings settings = { 0 };
	AUTO(spec_pair_free) struct spec_pair specs = { 0 };
	const struct option_group groups[] = {
		{ own_options, COUNT_OF(own_options), handle_option, &options },
		settings_filter_options(&settings),
		settings_location_options(&settings),
	};
	const struct command_spec command = {
		.name = "pcannotate",
		.synopsis = "[OPTION]... [PROFILE SPECIFICATION]",
		.summary = "Show source or assembly with the samples beside each line.",
		.examples = "pcannotate -t 5 ./server\n"
			    "pcannotate --source --assembly -i parse_request ./server\n"
			    "pcannotate -b /build/server -d ~/src/server -o annotated\n",
		.groups = groups,
		.group_count = COUNT_OF(groups),
	};
	const struct profile_request request = {
		.settings = &settings,
		.spec = &specs.after,
		.reads = { .samples = true,
			   .symbols = true,
			   .addresses = true,
			   .lines = true,
			   .builds_apart = true },
	};
	struct error err = { 0 };
	const int first = options_parse(&command, argc, argv, &err);

	truncated_binary_explain_faults();
	if (first < 0 ||
	    !spec_pair_parse(&specs, argv + first, (size_t)(argc - first), clock_wall(), &err) ||
	    !check_options(&options, &specs, &err))
		return message_error("%s", err.message);
	profile_request_roots(&request, &options.search.roots);
	return annotate(&request, &options, &err) ? 0 : message_error("%s", err.message);
}
