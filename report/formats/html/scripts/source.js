/* Source text with its samples in the margin. */
/* exported sourceCard, sourceText */

const CONTEXT_LINES = 4;
/** A shorter gap between sampled lines is shown rather than folded. */
const SHORTEST_FOLD = 12;

/**
 * @param {SourceFile} file
 * @param {number} line
 */
function sourceText({ excerpts }, line) {
  const excerpt = excerpts.find(({ first, lines }) => line >= first && line < first + lines.length);
  return excerpt?.lines[line - excerpt.first];
}

/**
 * The stretches to show: the given lines, with what the page has of their surroundings.
 * @param {SourceFile} file
 * @param {number[]} lines
 */
function sourceRanges(file, lines) {
  /** @type {{first: number, last: number}[]} */
  const ranges = [];
  const has = (/** @type {number} */ line) => sourceText(file, line) !== undefined;
  const endsBlock = (/** @type {number} */ line) => sourceText(file, line)?.startsWith("}");
  for (const line of [...new Set(lines)].sort((a, b) => a - b)) {
    let [first, last] = [line, line];
    const previous = ranges.at(-1);
    const joins = previous !== undefined && line - previous.last <= SHORTEST_FOLD;
    const reach = joins ? SHORTEST_FOLD : CONTEXT_LINES;
    while (line - first < reach && has(first - 1) && (joins || !endsBlock(first - 1))) first--;
    while (last - line < CONTEXT_LINES && has(last + 1) && !endsBlock(last)) last++;
    if (previous && first <= previous.last + 1) previous.last = Math.max(previous.last, last);
    else ranges.push({ first, last });
  }
  return ranges;
}

/**
 * @param {number} samples
 * @param {Weights} weights
 * @param {string} kind
 */
function marginCell(samples, weights, kind) {
  const title = samples ? weights.describe(samples) : undefined;
  return el("td", { class: kind, title }, samples > 0 && formatPercent(samples / weights.samples));
}

/**
 * @param {Model} model
 * @param {number} fileId
 * @param {LineRow[]} rows Of this file.
 * @param {number} [anchor] A line to show even if it has no samples.
 */
function sourceTable(model, fileId, rows, anchor) {
  const file = model.data.files[fileId];
  const byLine = new Map(rows.map((row) => [row.line, row]));
  // A function's hottest line may be a call, or inlined code, so there the total decides. In a
  // whole file the called code has lines of its own, so there the line's own samples decide.
  const [major, minor] = /** @type {("self" | "total")[]} */ (
    currentRoute().file ? ["self", "total"] : ["total", "self"]
  );
  const hottest = rows.reduce(
    (a, b) => ((b[major] - a[major] || b[minor] - a[minor]) > 0 ? b : a),
    { line: 0, self: 0, total: 0 },
  );
  const heaviest = rows.reduce((most, { total }) => Math.max(most, total), 0);
  const target = Number(currentRoute().line) || hottest.line || anchor || 1;
  const body = el("tbody");
  /**
   * @param {number} line
   * @param {Child[]} text
   */
  const addLine = (line, text) => {
    const { self, total } = byLine.get(line) ?? { self: 0, total: 0 };
    const classes = [line === hottest.line && "hottest", line === target && "target"].filter(
      Boolean,
    );
    const style = `--heat:${shareOf(self, hottest[major])};--reach:${shareOf(total, heaviest)}`;
    const cells = [
      marginCell(self, model.weights, "self"),
      marginCell(total, model.weights, "total"),
      el("td", { class: "line" }, String(line)),
      el("td", { class: "text" }, ...text),
    ];
    body.append(el("tr", { class: classes.join(" "), style }, ...cells));
  };
  if (!file.excerpts.length)
    [...new Set([...byLine.keys(), target])]
      .sort((a, b) => a - b)
      .forEach((line) => addLine(line, []));
  else {
    for (const { first, last } of sourceRanges(file, [...byLine.keys(), anchor || target])) {
      if (body.firstChild) body.append(el("tr", { class: "fold" }, el("td", { colspan: 4 }, "⋯")));
      const lines = Array.from(
        { length: last - first + 1 },
        (_, i) => sourceText(file, first + i) ?? "",
      );
      highlightLines(file.path, lines).forEach((text, i) => addLine(first + i, text));
    }
  }
  const headings = ["Self", "Total", "Line", ""].map((title) => el("th", { scope: "col" }, title));
  return el("table", {}, el("thead", {}, el("tr", {}, ...headings)), body);
}

/**
 * @param {Model} model
 * @param {number} fileId
 * @param {LineRow[]} rows Of this file.
 * @param {number} [anchor]
 */
function sourceCard(model, fileId, rows, anchor) {
  const { path, note } = model.data.files[fileId];
  const table = sourceTable(model, fileId, rows, anchor);
  return card(
    baseName(path),
    !currentRoute().file &&
      el("a", { href: sourceHref(model, fileId), title: path }, "All hot lines in this file →"),
    note && el("p", { class: "note" }, note),
    el("div", { class: "source", tabindex: 0, role: "group", "aria-label": "Source" }, table),
  );
}
