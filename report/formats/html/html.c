/*
 * Fills in page.html. The profile goes in as base64, so that no name or source line is ever
 * markup, whatever it holds.
 */
#include "report/formats/format.h"
#include "report/formats/gzip.h"
#include "report/formats/html/page.h"

/* The assembler finds the files through its include path. */
#define FILE_TEXT(name) ".incbin \"report/formats/html/" name "\"\n"
#define EMBED(symbol, files)                                                                       \
	__asm__(".pushsection .rodata\n" #symbol ":\n" files ".byte 0\n.popsection");              \
	extern const char symbol[] __attribute__((visibility("hidden")))

/* clang-format off */
EMBED(page_template, FILE_TEXT("page.html"));
EMBED(page_styles,
      FILE_TEXT("styles/theme.css")
      FILE_TEXT("styles/layout.css")
      FILE_TEXT("styles/figures.css")
      FILE_TEXT("styles/timeline.css")
      FILE_TEXT("styles/phone.css"));
/* The scripts share one scope. All but the last only define things. */
EMBED(page_scripts,
      FILE_TEXT("scripts/data.js")
      FILE_TEXT("scripts/dom.js")
      FILE_TEXT("scripts/format.js")
      FILE_TEXT("scripts/route.js")
      FILE_TEXT("scripts/filter.js")
      FILE_TEXT("scripts/names.js")
      FILE_TEXT("scripts/place.js")
      FILE_TEXT("scripts/search.js")
      FILE_TEXT("scripts/times.js")
      FILE_TEXT("scripts/timeline-bins.js")
      FILE_TEXT("scripts/threads.js")
      FILE_TEXT("scripts/measured.js")
      FILE_TEXT("scripts/tree.js")
      FILE_TEXT("scripts/model.js")
      FILE_TEXT("scripts/links.js")
      FILE_TEXT("scripts/table.js")
      FILE_TEXT("scripts/syntax.js")
      FILE_TEXT("scripts/source.js")
      FILE_TEXT("scripts/flame-tree.js")
      FILE_TEXT("scripts/flame-canvas.js")
      FILE_TEXT("scripts/flame.js")
      FILE_TEXT("scripts/timeline-range.js")
      FILE_TEXT("scripts/timeline.js")
      FILE_TEXT("scripts/lists.js")
      FILE_TEXT("scripts/facts.js")
      FILE_TEXT("scripts/overview.js")
      FILE_TEXT("scripts/detail.js")
      FILE_TEXT("scripts/changes.js")
      FILE_TEXT("scripts/compared.js")
      FILE_TEXT("scripts/compare-command.js")
      FILE_TEXT("scripts/compare.js")
      FILE_TEXT("scripts/locks.js")
      FILE_TEXT("scripts/paths.js")
      FILE_TEXT("scripts/keys.js")
      FILE_TEXT("scripts/theme.js")
      FILE_TEXT("scripts/controls.js")
      FILE_TEXT("scripts/main.js"));
/* clang-format on */

static void add_base64(struct buffer *out, const struct buffer *bytes)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

	for (size_t at = 0; at < bytes->size; at += 3) {
		const size_t left = bytes->size - at;
		char *quartet = buffer_extend(out, 4);
		uint32_t bits = 0;

		for (size_t i = 0; i < 3; i++)
			bits = bits << 8 | (i < left ? bytes->bytes[at + i] : 0);
		for (size_t i = 0; i < 4; i++)
			quartet[i] = i <= left ? digits[bits >> (18 - 6 * i) & 63] : '=';
	}
}

/* Writes the template as far as `mark`, and `text` in its place. Returns the rest. */
static const char *fill_in(const char *template, const char *mark, const char *text, FILE *out)
{
	const char *at = strstr(template, mark);

	fwrite(template, 1, (size_t)(at - template), out);
	fputs(text, out);
	return at + strlen(mark);
}

static bool write_html(const struct view *view, const struct report *report, FILE *out,
		       struct error *err)
{
	AUTO(page_free) struct page page;
	struct json json = { 0 };
	AUTO(buffer_free) struct buffer compressed = { 0 };
	AUTO(buffer_free) struct buffer encoded = { 0 };
	const char *rest = page_template;

	page_build(&page, view, report);
	const bool packed =
		page_add_json(&page, &json, err) && gzip_compress(&json.text, &compressed, err);

	buffer_free(&json.text);
	if (!packed)
		return false;
	add_base64(&encoded, &compressed);
	rest = fill_in(rest, "/* STYLES */", page_styles, out);
	rest = fill_in(rest, "/* SCRIPTS */", page_scripts, out);
	rest = fill_in(rest, "/* DATA */", buffer_text(&encoded), out);
	fputs(rest, out);
	return true;
}

const struct format html_format = {
	.name = "html",
	.write = write_html,
	.reads = { .samples = true,
		   .times = true,
		   .filtered_later = true,
		   .locks = true,
		   .paths = true,
		   .stacks = true,
		   .lines = true,
		   .tasks = READ_TIDS | READ_THREAD_NAMES | READ_COMMANDS | READ_STATES },
};
