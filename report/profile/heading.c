/* What a report says about itself: the lines of its heading, and its notes and warnings. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "lib/base/clock.h"
#include "lib/base/message.h"
#include "report/profile/profile.h"
#include "report/profile/time_text.h"

enum {
	MOST_MESSAGES = 100,
	MOST_CPU_LINES = 8,
};

/* A message is one line, whatever names it quotes. */
PRINTF_LIKE(2, 0) static void add_message(text_list *messages, const char *format, va_list args)
{
	AUTO(buffer_free) struct buffer line = { 0 };
	char *text;

	if (messages->count > MOST_MESSAGES || vasprintf(&text, format, args) < 0)
		return;
	text_add_printable(&line, messages->count < MOST_MESSAGES ? text : "and more of the like");
	free(text);
	if (!text_list_has(messages, buffer_text(&line)))
		VECTOR_PUSH(messages, buffer_take_text(&line));
}

void profile_warn(struct profile *profile, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	add_message(&profile->warnings, format, args);
	va_end(args);
}

void profile_note(struct profile *profile, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	add_message(&profile->notes, format, args);
	va_end(args);
}

void profile_fact(struct profile *profile, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	add_message(&profile->facts, format, args);
	va_end(args);
}

void profile_print_messages(const struct profile *profile)
{
	VECTOR_EACH(note, &profile->notes)
		message_plain("%s", *note);
	VECTOR_EACH(warning, &profile->warnings)
		message_warning("%s", *warning);
}

static void list_range(const struct spec *spec, const struct tally *tally, text_list *lines)
{
	static const char to_seconds[] = "%Y-%m-%dT%H:%M:%S";
	const int64_t start = tally->start, end = tally->end;

	if (tally->timed) {
		VECTOR_PUSH(lines, xasprintf("Covering %s to %s (%s, from %s to %s)",
					     exact_time_text(start, to_seconds, "%z").text,
					     exact_time_text(end, to_seconds, "%z").text,
					     step_text(end - start).text,
					     offset_text(start - tally->origin).text,
					     offset_text(end - tally->origin).text));
		return;
	}
	VECTOR_PUSH(lines,
		    xasprintf("Covering %s to %s (%s)", time_text(start, TIME_IN_FULL).text,
			      time_text(end, TIME_IN_FULL).text, duration_text(end - start).text));
	if (start + MILLISECOND < session_time_resolve(spec->since, tally->origin, INT64_MIN) ||
	    end - MILLISECOND > session_time_resolve(spec->until, tally->origin, INT64_MAX))
		VECTOR_PUSH(lines,
			    xasprintf("That is more than was asked for: this data is kept in "
				      "steps of up to %s, which count whole.",
				      duration_text(tally->step).text));
}

void profile_list_scope(const struct profile *profile, text_list *lines)
{
	if (profile->session_was_chosen) {
		struct buffer line = { 0 };

		VECTOR_EACH(path, &profile->session_paths) {
			buffer_add_text(&line, line.size ? ", " : "Session: ");
			text_add_printable(&line, *path);
		}
		VECTOR_PUSH(lines, buffer_take_text(&line));
	}
	if (spec_has_range(profile->request.spec) && profile->tally.end > profile->tally.start)
		list_range(profile->request.spec, &profile->tally, lines);
}

void profile_list_facts(const struct profile *profile, text_list *lines)
{
	profile_list_scope(profile, lines);
	VECTOR_EACH(fact, &profile->facts)
		VECTOR_PUSH(lines, xstrdup(*fact));
}

static void list_cpus(const struct profile *profile, text_list *lines)
{
	AUTO(text_list_free) text_list names = { 0 };

	VECTOR_EACH(number, &profile->runs) {
		const struct run *run = &profile->tally.runs.items[*number];
		const char *name = *run->cpu_name ? run->cpu_name : "unknown";

		if (names.count == MOST_CPU_LINES || text_list_has(&names, run->cpu_name))
			continue;
		VECTOR_PUSH(&names, xstrdup(run->cpu_name));
		VECTOR_PUSH(lines, run->cpu_mhz ? xasprintf("CPU: %s, speed %g MHz (estimated)",
							    name, (double)run->cpu_mhz)
						: xasprintf("CPU: %s", name));
	}
}

static char *describe_rate(const struct run_event *event)
{
	if (!event->frequency)
		return xasprintf("count %" PRIu64, event->count);
	return event->count ? xasprintf("frequency %" PRIu64 " Hz", event->count)
			    : xstrdup("with varying periods");
}

static char *describe_event(const struct run_event *event)
{
	const char *description = event->description, *mask = event->mask_description;
	AUTO_FREE char *rate = describe_rate(event);

	if (!mask || !*mask)
		mask = event->unit_mask ? "multiple flags" : "No unit mask";
	return xasprintf("Counted %s events (%s) with a unit mask of 0x%02" PRIx64 " (%s) %s",
			 event->name, description && *description ? description : event->name,
			 event->unit_mask, mask, rate);
}

static char *describe_part(const struct profile_part *part)
{
	if (part->cpu != TALLY_NONE)
		return xasprintf("Samples on CPU %" PRIu32, part->cpu);
	if (part->tid != TALLY_NONE)
		return xasprintf("Processes with a thread ID of %" PRIu32, part->tid);
	if (part->tgid != TALLY_NONE)
		return xasprintf("Processes with a thread group ID of %" PRIu32, part->tgid);
	return NULL;
}

void profile_add_preamble(const struct profile *profile, const char *prefix, struct buffer *out)
{
	AUTO(text_list_free) text_list lines = { 0 };

	list_cpus(profile, &lines);
	VECTOR_EACH(event, &profile->events)
		VECTOR_PUSH(&lines, describe_event(event->event));
	VECTOR_EACH(column, &profile->columns)
		VECTOR_PUSH(&lines, describe_part(&column->part));
	if (profile->summed_columns)
		VECTOR_PUSH(&lines,
			    xasprintf("%zu threads or processes are too many for columns, and "
				      "are summed: --by=tid gives each a row.",
				      profile->summed_columns));
	profile_list_facts(profile, &lines);
	VECTOR_EACH(line, &lines) {
		if (!*line)
			continue;
		buffer_add_text(out, prefix);
		text_add_printable(out, *line);
		buffer_add_byte(out, '\n');
	}
}
