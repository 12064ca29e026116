/*
 * opreport's XML, schema version 3.1: the symbol list or call graph, nested by application (or by
 * process and thread) and image. A class is a column of the text report. Readers take shares from
 * the counts, so where periods vary a count is the sum of its periods.
 */
#include <inttypes.h>

#include "report/formats/format.h"
#include "report/profile/escape.h"
#include "report/table/listing.h"

#define EVERY_COLUMN SIZE_MAX

/* An entry of the symbol table. Applications that share the symbol share the entry. */
struct symbol {
	struct symbol_key {
		const char *image, *symbol;
		uint32_t twin, build;
	} key;
	uint32_t row;
	uint32_t detail_count;
	struct buffer details;
};

/* A main row. Those that a threshold hides still count towards their image. */
struct entry {
	const struct row *row;
	uint32_t number;
	uint32_t rank; /* its place among those shown, or TALLY_NONE */
};

struct span {
	const struct entry *first, *end;
};

struct document {
	const struct report *report;
	struct listing listing;
	VECTOR(struct entry) entries;
	struct table symbols;
	size_t column; /* the one being written when threads are apart; else EVERY_COLUMN */
	struct buffer text;
};

static void document_free(struct document *document)
{
	listing_free(&document->listing);
	VECTOR_FREE(&document->entries);
	TABLE_EACH(struct symbol, symbol, &document->symbols)
		buffer_free(&symbol->details);
	table_free(&document->symbols);
	buffer_free(&document->text);
}

/* XML has no way to write a control character, so those read \xNN, as on a terminal. */
static void add_attribute(struct buffer *out, const char *name, const char *value)
{
	static const char *const entities[] = {
		['"'] = "&quot;", ['&'] = "&amp;", ['\''] = "&apos;", ['<'] = "&lt;", ['>'] = "&gt;"
	};
	AUTO(buffer_free) struct buffer printable = { 0 };

	text_add_printable(&printable, value);
	buffer_printf(out, " %s=\"", name);
	for (size_t i = 0; i < printable.size; i++) {
		const uint8_t byte = printable.bytes[i];

		if (byte < COUNT_OF(entities) && entities[byte])
			buffer_add_text(out, entities[byte]);
		else
			buffer_add_byte(out, byte);
	}
	buffer_add_byte(out, '"');
}

static void add_list_attribute(struct buffer *out, const char *name, const text_list *list)
{
	AUTO(buffer_free) struct buffer joined = { 0 };

	VECTOR_EACH(item, list)
		buffer_printf(&joined, "%s%s", joined.size ? "," : "", *item);
	if (list->count)
		add_attribute(out, name, buffer_text(&joined));
}

static void add_source(struct buffer *out, struct source_line source)
{
	if (!source.file)
		return;
	add_attribute(out, "file", source.file);
	buffer_printf(out, " line=\"%u\"", source.line);
}

static void add_options(struct buffer *out, const struct report *report)
{
	const struct report_options *options = report->options;

	buffer_add_text(out, "<options");
	add_list_attribute(out, "session", &report->profile->request.spec->sessions);
	buffer_printf(out, " debuginfo=\"%s\" details=\"%s\" excludedependent=\"%s\"",
		      options->debug_info ? "true" : "false", options->details ? "true" : "false",
		      options->settings.exclude_dependent ? "true" : "false");
	add_list_attribute(out, "excludesymbols", &options->settings.excluded_symbols);
	add_list_attribute(out, "imagepath", &options->settings.image_paths);
	add_list_attribute(out, "includesymbols", &options->settings.included_symbols);
	buffer_add_text(out, "/>\n");
}

static void add_heading(struct buffer *out, const struct report *report)
{
	const struct profile *profile = report->profile;
	const struct run *run = &profile->tally.runs.items[profile->runs.items[0]];

	buffer_add_text(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
	buffer_add_text(out, "<profile schemaversion=\"3.1\"");
	add_attribute(out, "cputype", run->machine);
	add_attribute(out, "processor", run->cpu_name);
	buffer_printf(out, " mhz=\"%u\"", run->cpu_mhz);
	add_attribute(out, "title", report->options->command_line);
	buffer_add_text(out, ">\n");
	add_options(out, report);
	buffer_add_text(out, "<setup>\n");
	for (size_t i = 0; i < profile->events.count; i++) {
		const struct run_event *event = profile->events.items[i].event;

		buffer_printf(out, "<eventsetup id=\"%zu\"", i);
		add_attribute(out, "eventname", event->name);
		buffer_printf(out, " unitmask=\"%" PRIu64 "\" setupcount=\"%" PRIu64 "\"/>\n",
			      event->unit_mask, event->count);
	}
	buffer_add_text(out, "</setup>\n");
}

static void add_classes(struct buffer *out, const struct profile *profile)
{
	buffer_add_text(out, "<classes>\n");
	for (size_t i = 0; i < profile->columns.count; i++) {
		const struct profile_column *column = &profile->columns.items[i];

		buffer_printf(out, "<class name=\"c%zu\" event=\"%u\"", i, column->event);
		if (column->part.cpu != TALLY_NONE)
			buffer_printf(out, " cpu=\"%u\"", column->part.cpu);
		buffer_printf(out, " mask=\"%" PRIu64 "\"/>\n",
			      profile->events.items[column->event].event->unit_mask);
	}
	buffer_add_text(out, "</classes>\n");
}

static uint64_t span_samples(const struct document *document, struct span span, size_t column)
{
	uint64_t samples = 0;

	for (const struct entry *entry = span.first; entry < span.end; entry++)
		samples += listing_amounts(&document->listing, entry->number)[column].weight;
	return samples;
}

/* Whether the column being written has any of these samples. */
static bool is_present(const struct document *document, struct span span)
{
	return document->column == EVERY_COLUMN || span_samples(document, span, document->column);
}

static void add_count(struct buffer *out, size_t class, uint64_t samples)
{
	buffer_add_text(out, "<count");
	if (class != EVERY_COLUMN)
		buffer_printf(out, " class=\"c%zu\"", class);
	buffer_printf(out, ">%" PRIu64 "</count>\n", samples);
}

static void add_counts(const struct document *document, struct buffer *out, struct span span)
{
	const size_t count = document->listing.column_count;

	if (document->column != EVERY_COLUMN) {
		add_count(out, EVERY_COLUMN, span_samples(document, span, document->column));
		return;
	}
	for (size_t column = 0; column < count; column++) {
		const uint64_t samples = span_samples(document, span, column);

		if (samples || count == 1)
			add_count(out, count > 1 ? column : EVERY_COLUMN, samples);
	}
}

static struct entry entry_of(const struct document *document, uint32_t row)
{
	return (struct entry){ listing_row(&document->listing, row), row, TALLY_NONE };
}

static struct span span_of(const struct entry *entry)
{
	return (struct span){ entry, entry + 1 };
}

static uint32_t symbol_id(struct document *document, const struct entry *entry)
{
	const struct row_key *row = &entry->row->key;
	const struct symbol_key key = { row->image, row->symbol, row->twin, row->build };
	bool added;
	const uint32_t id = table_intern(&document->symbols, &key, &added);

	if (added)
		((struct symbol *)table_at(&document->symbols, id))->row = entry->number;
	return id;
}

/* Moves the row's addresses to its symbol, and says in the open tag which of them are the row's. */
static void add_details(struct document *document, const struct row *row, struct symbol *symbol)
{
	const uint32_t first = symbol->detail_count;

	VECTOR_EACH(nested, &row->nested) {
		const struct entry address = entry_of(document, *nested);

		if (address.row->key.role != ROW_ADDRESS ||
		    !is_present(document, span_of(&address)))
			continue;
		buffer_printf(&symbol->details, "<detaildata id=\"%u\" vmaoffset=\"%" PRIx64 "\"",
			      symbol->detail_count++, address.row->key.offset);
		if (document->report->options->debug_info)
			add_source(&symbol->details, row_source(address.row));
		buffer_add_text(&symbol->details, ">\n");
		add_counts(document, &symbol->details, span_of(&address));
		buffer_add_text(&symbol->details, "</detaildata>\n");
	}
	if (symbol->detail_count > first)
		buffer_printf(&document->text, " detaillo=\"%u\" detailhi=\"%u\"", first,
			      symbol->detail_count - 1);
}

static void add_calls(struct document *document, const struct entry *entry, bool callers)
{
	const char *element = callers ? "callers" : "callees";

	buffer_printf(&document->text, "<%s>\n", element);
	VECTOR_EACH(nested, &entry->row->nested) {
		const struct entry call = entry_of(document, *nested);
		const bool self = call.row->key.role == ROW_SELF;

		if ((call.row->key.role == ROW_CALLER) != callers ||
		    !is_present(document, span_of(&call)))
			continue;
		buffer_printf(&document->text, "<symbol idref=\"%u\"%s>\n",
			      symbol_id(document, self ? entry : &call),
			      self ? " self=\"true\"" : "");
		add_counts(document, &document->text, span_of(&call));
		buffer_add_text(&document->text, "</symbol>\n");
	}
	buffer_printf(&document->text, "</%s>\n", element);
}

/* In a call graph, a function with no samples of its own is there for its calls. */
static bool is_listed(const struct document *document, const struct entry *entry)
{
	if (entry->rank == TALLY_NONE)
		return false;
	VECTOR_EACH(nested, &entry->row->nested) {
		const struct entry inner = entry_of(document, *nested);

		if (is_present(document, span_of(&inner)))
			return true;
	}
	return is_present(document, span_of(entry));
}

static bool any_listed(const struct document *document, struct span span)
{
	for (const struct entry *entry = span.first; entry < span.end; entry++)
		if (is_listed(document, entry))
			return true;
	return false;
}

static void add_symbols(struct document *document, struct span span)
{
	for (const struct entry *entry = span.first; entry < span.end; entry++) {
		if (!is_listed(document, entry))
			continue;
		const uint32_t id = symbol_id(document, entry);

		buffer_printf(&document->text, "<symbol idref=\"%u\"", id);
		add_details(document, entry->row, table_at(&document->symbols, id));
		buffer_add_text(&document->text, ">\n");
		if (document->report->grouping->nests_calls) {
			add_calls(document, entry, true);
			add_calls(document, entry, false);
		}
		add_counts(document, &document->text, span_of(entry));
		buffer_add_text(&document->text, "</symbol>\n");
	}
}

/* The leading entries that share an application and, if asked, an image. */
static struct span leading_group(struct span span, bool same_image)
{
	const struct row_key *key = &span.first->row->key;
	const struct entry *end = span.first;

	while (end < span.end && end->row->key.application == key->application &&
	       (!same_image || end->row->key.image == key->image))
		end++;
	return (struct span){ span.first, end };
}

static void open_container(struct document *document, const char *element, const char *name,
			   struct span span)
{
	buffer_printf(&document->text, "<%s", element);
	add_attribute(&document->text, "name", name);
	buffer_add_text(&document->text, ">\n");
	add_counts(document, &document->text, span);
}

/* A binary holds its own symbols directly; a thread holds only modules. */
static void add_modules(struct document *document, struct span span)
{
	while (span.first < span.end) {
		const struct span image = leading_group(span, true);
		const struct row_key *key = &image.first->row->key;

		if (key->image == key->application && document->column == EVERY_COLUMN) {
			add_symbols(document, image);
		} else if (any_listed(document, image)) {
			open_container(document, "module", key->image, image);
			add_symbols(document, image);
			buffer_add_text(&document->text, "</module>\n");
		}
		span.first = image.end;
	}
}

static void add_binaries(struct document *document, struct span span)
{
	while (span.first < span.end) {
		const struct span binary = leading_group(span, false);

		if (any_listed(document, binary)) {
			open_container(document, "binary", binary.first->row->key.application,
				       binary);
			add_modules(document, binary);
			buffer_add_text(&document->text, "</binary>\n");
		}
		span.first = binary.end;
	}
}

/* For each column, the program that its thread ran. */
static const char **column_programs(const struct profile *profile)
{
	const char **programs = xcalloc(profile->columns.count, sizeof *programs);
	AUTO_FREE uint64_t *most = xcalloc(profile->columns.count, sizeof *most);

	VECTOR_EACH(sample, &profile->samples) {
		const uint32_t executable = tally_task(&profile->tally, sample->task)->executable;

		if (sample->samples < most[sample->column])
			continue;
		most[sample->column] = sample->samples;
		programs[sample->column] = profile_image_path(
			profile, executable == TALLY_NONE ? sample->application : executable);
	}
	return programs;
}

/* The columns of one process are neighbours. */
static void add_processes(struct document *document, struct span span)
{
	const struct profile *profile = document->report->profile;
	const struct profile_column *columns = profile->columns.items;
	AUTO_FREE const char **programs = column_programs(profile);

	for (size_t first = 0, end = 0; first < profile->columns.count; first = end) {
		const uint32_t tgid = columns[first].part.tgid;
		uint64_t samples = 0;

		while (end < profile->columns.count && columns[end].part.tgid == tgid)
			samples += columns[end++].weight;
		buffer_printf(&document->text, "<process pid=\"%d\"", (int)tgid);
		add_attribute(&document->text, "name", programs[first] ? programs[first] : "");
		buffer_add_text(&document->text, ">\n");
		add_count(&document->text, EVERY_COLUMN, samples);
		for (document->column = first; document->column < end; document->column++) {
			const uint32_t tid = columns[document->column].part.tid;

			buffer_printf(&document->text, "<thread tid=\"%d\">\n",
				      (int)(tid == TALLY_NONE ? tgid : tid));
			add_counts(document, &document->text, span);
			add_modules(document, span);
			buffer_add_text(&document->text, "</thread>\n");
		}
		buffer_add_text(&document->text, "</process>\n");
	}
}

static void add_tables(struct document *document)
{
	struct buffer *out = &document->text;

	buffer_add_text(out, "<symboltable>\n");
	for (uint32_t id = 0; id < document->symbols.count; id++) {
		const struct symbol *symbol = table_at(&document->symbols, id);
		const struct row *row = listing_row(&document->listing, symbol->row);

		buffer_printf(out, "<symboldata id=\"%u\"", id);
		add_attribute(out, "name", row_name(row));
		if (document->report->options->debug_info)
			add_source(out, row_source(row));
		buffer_printf(out, " startingaddr=\"%08" PRIx64 "\"/>\n", row_address(row));
	}
	buffer_add_text(out, "</symboltable>\n");
	if (!document->report->options->details)
		return;
	buffer_add_text(out, "<detailtable>\n");
	for (uint32_t id = 0; id < document->symbols.count; id++) {
		struct symbol *symbol = table_at(&document->symbols, id);

		if (symbol->detail_count)
			buffer_printf(out, "<symboldetails id=\"%u\">\n%s</symboldetails>\n", id,
				      buffer_text(&symbol->details));
	}
	buffer_add_text(out, "</detailtable>\n");
}

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;
	const struct row_key *x = &a->row->key, *y = &b->row->key;

	if (x->application != y->application)
		return strcmp(x->application, y->application);
	if (x->image == y->image)
		return COMPARE(a->rank, b->rank);
	if (x->image == x->application || y->image == y->application)
		return x->image == x->application ? -1 : 1;
	return strcmp(x->image, y->image);
}

static struct span collect_entries(struct document *document)
{
	const struct listing *listing = &document->listing;
	AUTO_FREE uint32_t *places = xcalloc(listing->rows.count + 1, sizeof *places);

	for (uint32_t i = 0; i < listing->shown.count; i++)
		places[listing->shown.items[i]] = i + 1;
	VECTOR_RESERVE(&document->entries, 1);
	for (uint32_t row = 0; row < listing->rows.count; row++) {
		struct entry entry = entry_of(document, row);

		entry.rank = places[row] ? places[row] - 1 : TALLY_NONE;
		if (entry.row->key.role == ROW_MAIN)
			VECTOR_PUSH(&document->entries, entry);
	}
	VECTOR_SORT(&document->entries, compare_entries);
	return (struct span){ document->entries.items,
			      document->entries.items + document->entries.count };
}

static bool has_thread_columns(const struct profile *profile)
{
	VECTOR_EACH(column, &profile->columns)
		if (column->part.tgid != TALLY_NONE || column->part.tid != TALLY_NONE)
			return true;
	return false;
}

static bool write_xml(const struct view *view, const struct report *report, FILE *out,
		      struct error *err)
{
	const struct report symbols = { .options = report->options,
					.profile = report->profile,
					.grouping = view->lists_symbols ? view->grouping
									: symbols_view.grouping };
	AUTO(document_free)
	struct document document = { .report = &symbols,
				     .symbols = TABLE_OF(struct symbol),
				     .column = EVERY_COLUMN };

	(void)err;
	listing_build(&document.listing, &symbols, false);
	const struct span entries = collect_entries(&document);

	add_heading(&document.text, report);
	if (has_thread_columns(report->profile)) {
		add_processes(&document, entries);
	} else {
		if (report->profile->columns.count > 1)
			add_classes(&document.text, report->profile);
		add_binaries(&document, entries);
	}
	add_tables(&document);
	buffer_add_text(&document.text, "</profile>\n");
	flush_buffer(&document.text, out);
	return true;
}

static bool accepts(const struct view *view, bool comparing)
{
	return (view == &summary_view || view->lists_symbols) && !comparing;
}

static bool check(const struct report_options *options, struct error *err)
{
	return !options->global_percent ||
	       fail(err, "--global-percent is not for XML, which has counts only");
}

const struct format xml_format = {
	.name = "xml",
	.write = write_xml,
	.accepts = accepts,
	.check = check,
	.reads = { .many_columns = true, .symbols = true, .addresses = true },
};
