#include "report/cli/catalog.h"

/* In the order of --help. */
/* clang-format off */
#define VIEWS(X) \
	X(symbols_view) \
	X(call_graph_view) \
	X(tree_view) \
	X(files_view) \
	X(lines_view) \
	X(timeline_view) \
	X(wakers_view) \
	X(locks_view) \
	X(paths_view)

#define FORMATS(X) \
	X(text_format) \
	X(json_format) \
	X(csv_format) \
	X(xml_format) \
	X(folded_format) \
	X(pprof_format) \
	X(callgrind_format) \
	X(firefox_format) \
	X(speedscope_format) \
	X(perf_script_format) \
	X(llvm_format) \
	X(bolt_format) \
	X(order_format) \
	X(html_format)
/* clang-format on */

/* NOLINTBEGIN(bugprone-macro-parentheses,readability-redundant-declaration) */
#define DECLARE_VIEW(name) extern const struct view name;
#define DECLARE_FORMAT(name) extern const struct format name;
#define LIST(name) &name,

VIEWS(DECLARE_VIEW)
FORMATS(DECLARE_FORMAT)
/* NOLINTEND(bugprone-macro-parentheses,readability-redundant-declaration) */

const struct view *const all_views[] = { VIEWS(LIST) NULL };
const struct format *const all_formats[] = { FORMATS(LIST) NULL };
