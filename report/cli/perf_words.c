#include "report/cli/perf_words.h"

#include <strings.h>

#include "lib/base/memory.h"
#include "report/profile/perf_files.h"
#include "report/profile/settings.h"

const struct option_habit perf_report_habits[] = {
	{ "--comms", "write thread:NAME, or command:NAME for whole processes" },
	{ "-C --cpu", "write cpu:LIST" },
	{ "--dsos", "write lib-image:NAME" },
	{ "--pid", "write tgid:LIST" },
	{ "--tid", "write tid:LIST" },
	{ "-S --symbol-filter", "use -i NAME, which takes globs" },
	{ "--percent-limit", "use -t PERCENT" },
	{ "-G --call-graph --inverted --hierarchy",
	  "use --tree for calls from the top, or -c for callers" },
	{ "--show-nr-samples", "samples are always shown" },
	{ "-F --fields", "use --format=csv or --format=json, and choose columns there" },
	{ "-I --header --header-only", "the heading is shown unless -n; see also --sessions" },
	{ "-k --vmlinux", "give its place with --image-path" },
	{ "--symfs", "use --root=DIR" },
	{ "-T --threads", "use --by=thread" },
	{ "--gtk", "use --format=html -o FILE" },
	{ "--time", "write since:TIME and until:TIME" },
	{ "-q --quiet", "use -n" },
	{ "--force", "any file that you can read is accepted" },
	{ "--inline", "inlined functions are shown unless --no-inline" },
	{ "--no-demangle", "use -D none" },
	{ "--max-stack", "use --tree, and cut it with -t PERCENT" },
	{ 0 },
};

const struct option_habit perf_annotate_habits[] = {
	{ "--tui --gtk", "use 'pcreport --tui', and press Enter on the function" },
	{ "--symbol", "name the function alone, as in 'pcannotate -sa main'" },
	{ "--dsos", "write lib-image:NAME" },
	{ "-C --cpu", "write cpu:LIST" },
	{ "-l --print-line", "use -sa, or 'pcreport --lines'" },
	{ "-M --disassembler-style", "use -a --objdump-params=-Mintel" },
	{ "--no-source", "use -a without -s" },
	{ "-n --show-nr-samples", "samples are always shown" },
	{ "--percent-limit", "use -t PERCENT" },
	{ "-k --vmlinux", "give its place with --image-path" },
	{ "--symfs", "use --root=DIR" },
	{ 0 },
};

/* -i keeps its own meaning for whatever is not one of perf's files. */
int perf_input_find(const char *word, const char *next, const char **file)
{
	if (text_starts_with(word, "--input=")) {
		*file = word + strlen("--input=");
		return 1;
	}
	*file = next;
	return (!strcmp(word, "--input") && *next) || (!strcmp(word, "-i") && perf_file_is(next))
		       ? 2
		       : 0;
}

bool perf_call_graph_parse(const char *word, struct perf_call_graph *graph)
{
	AUTO(text_list_free) text_list known = { 0 };
	AUTO(text_list_free) text_list parts = { 0 };

	text_split(&known,
		   "none flat graph fractal folded caller callee function address percent period "
		   "count",
		   ' ');
	text_split(&parts, word, ',');
	*graph = (struct perf_call_graph){ text_list_has(&parts, "none")     ? PERF_CALLS_NONE
					   : text_list_has(&parts, "folded") ? PERF_CALLS_FOLDED
					   : text_list_has(&parts, "callee") ? PERF_CALLS_FROM_LEAF
									     : PERF_CALLS_FROM_TOP,
					   -1 };
	VECTOR_EACH(part, &parts) {
		const bool is_number = !(*part)[strspn(*part, "0123456789.")];

		if (!is_number && !text_list_has(&known, *part))
			return false;
		/* A second number is perf's limit on entries. */
		if (is_number && graph->threshold < 0)
			graph->threshold = strtod(*part, NULL);
	}
	return parts.count;
}

enum {
	KEY_SYMBOL = 1,
	KEY_IMAGE = 2,
	KEY_NAME = 4, /* perf's "comm" is the name of a thread */
	KEY_THREAD = 8,
	KEY_CPU = 16,
	KEY_LINE = 32,
	KEY_FILE = 64,
	KEY_KNOWN = 128,
};

static uint32_t key_of(const char *word)
{
	static const struct {
		const char *word;
		uint32_t key;
	} keys[] = {
		{ "sym", KEY_SYMBOL },     { "symbol", KEY_SYMBOL }, { "dso", KEY_IMAGE },
		{ "comm", KEY_NAME },      { "pid", KEY_THREAD },    { "tid", KEY_THREAD },
		{ "cpu", KEY_CPU },        { "srcline", KEY_LINE },  { "srcfile", KEY_FILE },
		{ "overhead", KEY_KNOWN },
	};

	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (!strcasecmp(word, keys[i].word))
			return keys[i].key;
	return 0;
}

/* perf groups by its sort keys, and always puts the hottest row first. */
bool perf_sort_translate(const char *list, text_list *options)
{
	AUTO(text_list_free) text_list words = { 0 };
	bool only_perfs = false;
	uint32_t keys = 0;

	text_split(&words, list, ',');
	VECTOR_EACH(word, &words) {
		if (!key_of(*word))
			return false;
		keys |= key_of(*word);
		/* Alone, "symbol" keeps OProfile's meaning: in the order of names. */
		only_perfs |= strcasecmp(*word, "symbol") != 0;
	}
	if (!only_perfs)
		return false;
	const char *view = keys & KEY_LINE     ? "--lines"
			   : keys & KEY_FILE   ? "--files"
			   : keys & KEY_SYMBOL ? "--symbols"
					       : NULL;

	if (view)
		VECTOR_PUSH(options, xstrdup(view));
	/* The summary has the images of each application, which is as near as it comes. */
	if (!view && keys & KEY_IMAGE && !(keys & (KEY_THREAD | KEY_CPU))) {
		if (!(keys & KEY_NAME))
			VECTOR_PUSH(options, xstrdup("--merge=lib"));
		return true;
	}
	if (keys & KEY_NAME && !(keys & KEY_THREAD))
		VECTOR_PUSH(options, xstrdup("--by=thread"));
	if (keys & KEY_THREAD)
		VECTOR_PUSH(options, xstrdup("--by=tid"));
	if (keys & KEY_CPU)
		VECTOR_PUSH(options, xstrdup("--by=cpu"));
	return true;
}
