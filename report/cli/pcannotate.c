/* pcannotate: source and assembly with the samples beside each line. */
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/message.h"
#include "lib/base/text.h"
#include "report/annotate/annotation.h"
#include "report/cli/perf_words.h"
#include "report/cli/truncated_binary.h"
#include "report/profile/naming.h"
#include "report/profile/nearest_names.h"
#include "report/profile/patterns.h"
#include "report/terminal/pager.h"

enum {
	OPTION_INCLUDE_FILE = OPTION_FIRST_LONG,
	OPTION_EXCLUDE_FILE,
	OPTION_OBJDUMP_PARAMS,
	OPTION_JUMPS,
	OPTION_STDIO,
};

static const struct option_spec own_options[] = {
	{ 0, NULL, NULL, "What to show" },
	{ 's', "source", NULL, "annotate source files (the default)" },
	{ 'a', "assembly", NULL, "annotate assembly; with -s, mixed with its source" },
	{ OPTION_STDIO, "stdio", NULL, "perf's spelling of -sa" },
	{ OPTION_JUMPS, "jumps", NULL, "draw arrows for jumps, as is done on a terminal" },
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
	case OPTION_STDIO:
		options->source = options->assembly = true;
		break;
	case OPTION_JUMPS:
		options->draws_jumps = true;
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

static bool is_image(const struct profile *profile, const char *word)
{
	AUTO_FREE uint8_t *marks = profile ? xcalloc(profile->tally.images.count + 1, 1) : NULL;

	return profile && pattern_mark_images(&profile->tally, word, 1, marks);
}

/* Makes functions of the words that would be images, but for files and `profile`'s images. */
static bool take_words_for_functions(const struct profile *profile, struct spec *spec,
				     struct settings *settings)
{
	size_t kept = 0;

	if (settings->included_symbols.count)
		return false;
	VECTOR_EACH(word, &spec->images) {
		if (**word == '/' || **word == '.' || !access(*word, F_OK) ||
		    is_image(profile, *word))
			spec->images.items[kept++] = *word;
		else
			VECTOR_PUSH(&settings->included_symbols, *word);
	}
	spec->images.count = kept;
	return settings->included_symbols.count;
}

/* The function that holds most of the samples of a wanted function that was inlined; or NULL. */
static const char *find_host(struct profile *profile)
{
	AUTO_FREE uint64_t *weights = xcalloc(profile->functions.count + 1, sizeof *weights);
	AUTO_VECTOR frame_list frames = { 0 };
	uint32_t host = 0;

	VECTOR_EACH(sample, &profile->samples) {
		frames.count = 0;
		profile_add_frames(profile, sample->leaf.image, sample->leaf.offset, &frames);
		VECTOR_EACH(frame, &frames)
			if (frame->inlined && profile_wants_function(profile, frame->function))
				weights[sample->function] += sample->weight;
		host = weights[sample->function] > weights[host] ? sample->function : host;
	}
	return weights[host] ? profile_function_name(profile, host) : NULL;
}

/* Replaces the error, and returns true, if a wanted function is only inlined or only a caller. */
static bool explain_function(const struct profile_request *request, struct error *err)
{
	struct profile_request with_stacks = *request;
	AUTO(buffer_free) struct buffer word = { 0 };
	struct error ignored;
	uint32_t function = 0;

	with_stacks.reads =
		(struct profile_reads){ .samples = true, .stacks = true, .every_symbol = true };
	AUTO_PTR(profile)
	struct profile *profile = request->settings->included_symbols.count
					  ? profile_load(&with_stacks, &ignored)
					  : NULL;

	if (!profile)
		return false;
	sources_expand_stacks(profile);
	while (function < profile->functions.count && !profile_wants_function(profile, function))
		function++;
	if (function == profile->functions.count)
		return false;
	const char *name = profile_function_name(profile, function), *host = find_host(profile);
	const uint32_t image = profile_function(profile, function)->key.image;

	text_add_shell_word(&word, host ?: name);
	if (request->reads.native_frames &&
	    tally_image(&profile->tally, image)->kind == IMAGE_SOURCE)
		fail(err, "%s has no machine code on file. To see its source: pcannotate -s %s",
		     name, buffer_text(&word));
	else if (host)
		fail(err,
		     "%s was inlined, so its samples are its callers'. Most are in: pcannotate %s",
		     name, buffer_text(&word));
	else
		fail(err,
		     "%s has no samples of its own. To see what it calls: pcreport --tree -i %s",
		     name, buffer_text(&word));
	return true;
}

/* A bare word is an image if there is one of that name, and otherwise a function. */
static struct profile *load(const struct profile_request *request, struct spec *spec,
			    struct settings *settings, struct error *err)
{
	AUTO_PTR(profile) struct profile *profile = profile_load(request, err);
	const struct error as_image = *err;
	const bool has_words = take_words_for_functions(profile, spec, settings);
	const bool has_images = profile;
	struct profile *wanted = has_words ? profile_load(request, err) : TAKE(profile);

	if (wanted || explain_function(request, err) || !has_words || has_images)
		return wanted;
	AUTO_FREE char *advice = xstrdup(strstr(err->message, NEAREST_NAMES) ?: "");

	fail(err, "%s%s%s", as_image.message, *advice ? "\nNor does a function. " : "", advice);
	return NULL;
}

/* perf's -i FILE becomes the file alone. Returns the new number of words. */
static int drop_perf_input(int argc, char **argv)
{
	int kept = 0;

	for (int i = 0; i < argc; i++) {
		const char *file;
		const int input = perf_input_find(argv[i], argv[i + 1] ?: "", &file);

		if (input == 1)
			argv[i] += file - argv[i];
		if (input != 2)
			argv[kept++] = argv[i];
	}
	argv[kept] = NULL;
	return kept;
}

static bool annotate(struct profile *loaded, const struct annotate_options *options,
		     struct error *err)
{
	AUTO_PTR(profile) struct profile *profile = loaded;

	if (!profile)
		return false;
	AUTO(annotation_free) struct annotation annotation;
	AUTO(pager_close) struct pager pager;

	annotation_init(&annotation, profile, options);
	pager_open(&pager, &options->style);
	const bool done = (options->assembly ? annotate_assembly
					     : annotate_source)(&annotation, pager.stream, err) &&
			  pager_show(&pager, err);

	nearest_names_note_unmatched(profile, NULL);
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
		.synopsis = "[OPTION]... [FUNCTION]... [PROFILE SPECIFICATION]",
		.summary = "Show source or assembly with the samples beside each line.",
		.examples = "pcannotate parse_request\n"
			    "pcannotate -t 5 ./server\n"
			    "pcannotate --source --assembly -i parse_request ./server\n"
			    "pcannotate -b /build/server -d ~/src/server -o annotated\n",
		.groups = groups,
		.group_count = COUNT_OF(groups),
		.habits = perf_annotate_habits,
	};
	struct profile_request request = {
		.settings = &settings,
		.spec = &specs.after,
		.reads = ANNOTATION_READS,
	};
	struct error err = { 0 };

	argc = drop_perf_input(argc, argv);
	const int first = options_parse(&command, argc, argv, &err);

	truncated_binary_explain_faults();
	if (first < 0 ||
	    !spec_pair_parse(&specs, argv + first, (size_t)(argc - first), clock_wall(), &err) ||
	    !check_options(&options, &specs, &err))
		return message_error("%s", err.message);
	request.reads.native_frames = options.assembly;
	profile_request_roots(&request, &options.search.roots);
	if (!options.output_directory)
		options.style = terminal_style_detect();
	options.draws_jumps |= options.style.width > 0;
	return annotate(load(&request, &specs.after, &settings, &err), &options, &err)
		       ? 0
		       : message_error("%s", err.message);
}
