/* Why a selection holds no sample. */
#include <fcntl.h>
#include <inttypes.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/store/directory.h"
#include "report/profile/load/task_terms.h"
#include "report/profile/nearest_names.h"
#include "report/profile/time_text.h"

enum {
	MOST_LISTED = 8
};

/* Takes `item` over. */
static void collect(text_list *items, char *item)
{
	if (items->count > MOST_LISTED || text_list_has(items, item))
		free(item);
	else
		VECTOR_PUSH(items, item);
}

static void add_listed(struct buffer *out, const char *lead, text_list *items)
{
	for (size_t i = 0; i < items->count; i++)
		buffer_printf(out, "%s%s", i ? ", " : lead,
			      i < MOST_LISTED ? items->items[i] : "...");
	text_list_free(items);
}

/* Users of perf name the recording where a program's name goes, or after -i. */
static bool explain_recording(const char *word, struct buffer *out)
{
	AUTO_FREE char *session = session_path(word, SESSION_CURRENT);

	if (access(session, F_OK))
		return false;
	buffer_printf(out, "\n%s is a session directory: write --session-dir=%s", word, word);
	return true;
}

static bool is_script(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	char start[2];

	return text_ends_with(path, ".sh") || text_ends_with(path, ".py") ||
	       (pread(fd, start, sizeof start, 0) == sizeof start && start[0] == '#' &&
		start[1] == '!');
}

static void explain_image(const struct tally *tally, const char *pattern, struct buffer *out)
{
	const char *name = text_base_name(pattern);
	text_list similar = { 0 };

	TABLE_EACH(const struct tally_image, image, &tally->images) {
		const char *candidate = text_base_name(image->key.path);

		if ((*name && strstr(candidate, name)) ||
		    text_distance(name, candidate) <= strlen(name) / 4)
			collect(&similar, xstrdup(image->key.path));
	}
	buffer_printf(out, "\nNo image matches %s", pattern);
	if (!similar.count)
		buffer_add_text(out, "; 'pcreport -f' lists those that have samples");
	add_listed(out, "; the nearest: ", &similar);
	if (is_script(pattern))
		buffer_printf(out, "\nTo select the processes that ran a script, write command:%s",
			      name);
}

static void explain_runs(const struct profile *profile, struct buffer *out)
{
	const struct spec *spec = profile->request.spec;
	text_list hosts = { 0 }, events = { 0 };
	uint32_t separate = 0, modes = 0;

	VECTOR_EACH(run, &profile->tally.runs) {
		separate |= run->separate;
		if (!profile->runs.count && spec->hosts.count)
			collect(&hosts, xstrdup(run->host));
		VECTOR_EACH(event, &run->events) {
			modes |= run_event_modes(event);
			if (profile->runs.count && !profile->events.count)
				collect(&events,
					xasprintf("event:%s count:%" PRIu64 " unit-mask:%" PRIu64,
						  event->name, event->count, event->unit_mask));
		}
	}
	add_listed(out, "\nThe session's hosts: ", &hosts);
	add_listed(out, "\nThe session's events: ", &events);
	if (spec->modes && !(spec->modes & modes))
		buffer_add_text(out, spec->modes == 1U << MODE_KERNEL
					     ? "\nKernel code was not sampled: record as root, "
					       "with an event whose kernel flag is 1"
					     : "\nUser code was not sampled: record with an event "
					       "whose user flag is 1");
	else if (spec->modes == 1U << MODE_KERNEL && !(separate & SEPARATE_KERNEL) &&
		 (spec->images.count || spec->applications.count))
		buffer_add_text(out,
				"\nKernel samples belong to an application only after pcontrol "
				"--separate=kernel; tgid: selects those of a process");
}

static void explain_filters(const struct selection *selection, struct buffer *out)
{
	const struct profile *profile = selection->profile;
	const struct settings *settings = profile->request.settings;

	VECTOR_EACH(pattern, &selection->unmatched)
		if (!explain_recording(*pattern, out))
			explain_image(&profile->tally, *pattern, out);
	VECTOR_EACH(symbol, &settings->included_symbols)
		explain_recording(*symbol, out);
	explain_runs(profile, out);
	task_terms_explain(selection, out);
	if (out->size)
		return;
	if (settings->included_symbols.count || settings->excluded_symbols.count) {
		buffer_add_byte(out, '\n');
		nearest_names_add(selection->profile, out);
		return;
	}
	buffer_add_text(out, "\nNo sample fits all of:");
	VECTOR_EACH(word, &profile->request.spec->words)
		buffer_printf(out, " %s", *word);
	buffer_add_text(out, settings->exclude_dependent ? " -x" : "");
	buffer_add_text(out, "\nLeave out a term to see more");
}

static bool explain_range(const struct tally *tally, struct error *err)
{
	int64_t first = INT64_MAX, last = 0;

	VECTOR_EACH(run, &tally->runs) {
		first = MIN(first, run->started);
		last = MAX(last, run->ended);
	}
	return fail(
		err,
		"No sample found between since: and until:. The session runs from %s to %s (%s)",
		time_text(first, TIME_IN_FULL).text, time_text(last, TIME_IN_FULL).text,
		offset_text(last - first).text);
}

static bool explain_session(const struct profile *profile, struct error *err)
{
	AUTO(buffer_free) struct buffer advice = { 0 };
	const struct run *run = profile->tally.runs.count
					? &profile->tally.runs.items[profile->tally.runs.count - 1]
					: NULL;

	if (run && run->live)
		buffer_add_text(&advice, "A collector has it open: run the workload while it "
					 "samples, and try again.");
	else
		buffer_add_text(&advice, "Profile something that runs for longer, or sample more "
					 "often with a smaller event count.");
	for (size_t i = 0; run && i < run->warnings.count; i++)
		buffer_printf(&advice, "\nWhile recording: %s", run->warnings.items[i]);
	return fail(err, "No sample found: %s holds none.\n%s", profile->session_paths.items[0],
		    buffer_text(&advice));
}

bool selection_explain_empty(const struct selection *selection, struct error *err)
{
	AUTO(buffer_free) struct buffer reasons = { 0 };
	const struct profile *profile = selection->profile;
	const struct tally *tally = &profile->tally;
	bool host_known = !tally->runs.count;

	VECTOR_EACH(run, &tally->runs)
		host_known |= spec_wants_host(profile->request.spec, run->host);
	if (!tally->counts.count && host_known)
		return tally->runs.count && spec_has_range(profile->request.spec)
			       ? explain_range(tally, err)
			       : explain_session(profile, err);
	explain_filters(selection, &reasons);
	return fail(err, "no sample files found: profile specification too strict ?%s",
		    buffer_text(&reasons));
}
