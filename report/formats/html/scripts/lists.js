/* The lists of hot functions, files and lines. */
/* exported filesView, functionsView, hotFunctionsCard, hotLinesCard, linesView */

const TOP_ROWS = 10;

/**
 * @template {Row} T
 * @param {Model} model
 * @param {(row: T) => string} colour
 * @param {boolean} brief
 * @returns {Column<T>[]}
 */
function sampleColumns(model, colour, brief) {
  const { samples } = model.weights;
  const self = shareColumn("Self", (/** @type {T} */ row) => row.self, samples, colour);
  const total = shareColumn(
    "Total",
    (/** @type {T} */ row) => row.total,
    samples,
    (row) => `${colour(row)} soft`,
  );
  self.help = "Samples in this code itself";
  total.help = "Samples in this code and in all that it calls";
  if (brief) return [self];
  return [self, amountColumn(model, (row) => row.self), ...(model.hasStacks ? [total] : [])];
}

/** @type {WeakMap<object, Map<string, string[]>>} */
const outlinesByRows = new WeakMap();

/**
 * A link to a row's function. If shortening makes its name look like that of another row on show,
 * as it does for instances of one template, the words in which they differ follow it.
 * @param {Model} model
 * @param {number} id
 * @param {{id: number}[]} shown
 */
function distinctFunctionLink(model, id, shown) {
  const { name } = model.data.functions;
  let outlines = outlinesByRows.get(shown);
  if (!outlines) {
    outlines = new Map();
    outlinesByRows.set(shown, outlines);
    for (const each of new Set(shown.map((row) => name[row.id])))
      addToGroup(outlines, briefName(each), each);
  }
  const others = outlines.get(briefName(name[id]))?.filter((each) => each !== name[id]) ?? [];
  const link = functionLink(model, id);
  const part = others.length > 0 && differingPart(name[id], others);
  return part ? el("span", { class: "marked" }, link, tag(part)) : link;
}

/**
 * @param {Model} model
 * @param {string} [width]
 * @returns {Column<{id: number}>}
 */
function functionColumn(model, width) {
  const { name } = model.data.functions;
  /** @type {Column<{id: number}>} */
  const column = textColumn(
    "Function",
    ({ id }) => name[id],
    ({ id }, shown) => distinctFunctionLink(model, id, shown),
    width,
  );
  return { ...column, searched: ({ id }) => functionSearchText(model, id) };
}

/**
 * @param {Model} model
 * @param {string} width
 * @returns {Column<{id: number}>}
 */
function imageColumn(model, width) {
  return textColumn(
    "Image",
    ({ id }) => imageName(model, id),
    ({ id }) => imageLabel(model, id),
    width,
  );
}

/**
 * @param {Model} model
 * @param {boolean} brief
 * @returns {Omit<TableSpec<Row>, "limit">}
 */
function functionList(model, brief) {
  const { files, functions } = model.data;
  const columns = [
    ...sampleColumns(model, ({ id }) => model.modeOf(id), brief),
    functionColumn(model),
    imageColumn(model, brief ? "25%" : "15%"),
  ];
  const place = textColumn(
    "Source",
    (/** @type {Row} */ { id }) => baseName(files[functions.file[id]]?.path ?? ""),
    ({ id }) => functions.file[id] >= 0 && lineLink(model, functions.file[id], functions.line[id]),
    "17%",
  );
  if (!brief && files.length) columns.push(place);
  const rows = model.functions().filter(({ self }) => self || !brief);
  return { columns, rows: rows.sort((a, b) => b.total - a.total), sort: "Self" };
}

/**
 * @param {Model} model
 * @param {boolean} brief
 * @returns {Omit<TableSpec<LineRow>, "limit">}
 */
function lineList(model, brief) {
  const { files } = model.data;
  /** @param {LineRow} row */
  const text = ({ file, line }) => sourceText(files[file], line)?.trim() ?? "";
  /** @param {LineRow} row */
  const code = (row) => {
    const [pieces] = highlightLines(files[row.file].path, [text(row)]);
    return el("span", { class: "code", title: text(row) }, ...pieces);
  };
  /**
   * A brief list has no column for the function, so it is named where the code would not tell the
   * row from another.
   * @type {Column<LineRow>["cell"]}
   */
  const codeOrFunction = (row, shown) => {
    const isShared = shown.some(
      (other) => other !== row && other.file === row.file && other.line === row.line,
    );
    if (text(row) && !isShared) return code(row);
    return el("span", { class: "marked muted" }, "in", distinctFunctionLink(model, row.id, shown));
  };
  /** @type {Column<LineRow>[]} */
  const columns = [
    ...sampleColumns(model, ({ id }) => model.modeOf(id), brief),
    {
      title: "Line",
      kind: "text",
      width: brief ? "31%" : "18%",
      value: ({ file, line }) =>
        `${baseName(files[file].path)}\n${file}:${String(line).padStart(10)}`,
      searched: ({ file, line }) => `${baseName(files[file].path)}:${line}`,
      cell: ({ file, line }) => lineLink(model, file, line),
    },
    textColumn("Code", text, brief ? codeOrFunction : code),
  ];
  if (!brief) columns.push(functionColumn(model, "22%"));
  const rows = model.lines().filter(({ self }) => self || !brief);
  return { columns, rows: rows.sort((a, b) => b.total - a.total), sort: "Self" };
}

/**
 * Says what -t or --top has taken out of a list or a graph.
 * @param {Model} model
 */
function hiddenNote(model) {
  if (!model.data.sites.hiding.some(Boolean)) return null;
  const { hidden } = model.coverage();
  const text =
    `${formatPercent(shareOf(hidden, model.weights.samples))} of the samples are in functions that -t or --top hid ` +
    "when this page was written. They are in no line, file or caller's total.";
  return hidden > 0 && el("p", { class: "footnote" }, text);
}

/**
 * Says how much of the profile a list of files or lines leaves out.
 * @param {Model} model
 */
function coverageNotes(model) {
  const { lineless } = model.coverage();
  const text =
    `${formatPercent(shareOf(lineless, model.weights.samples))} of the samples are in code with no line information. ` +
    "Build with -g, install debug packages, or give pcreport --image-path.";
  return [hiddenNote(model), lineless > 0 && el("p", { class: "footnote" }, text)];
}

/** @param {Model} model */
function functionsView(model) {
  return [hiddenNote(model), searchableCard("Functions", functionList(model, false))];
}

/** @param {Model} model */
function linesView(model) {
  const list = lineList(model, false);
  return [...coverageNotes(model), searchableCard("Lines", list)];
}

/** @param {Model} model */
function filesView(model) {
  const { files, sites } = model.data;
  const rows = model.files().sort((a, b) => b.total - a.total);
  const modes = new Map(sites.file.map((file, site) => [file, model.modeOf(sites.function[site])]));
  /** @type {Column<Row>[]} */
  const columns = [
    ...sampleColumns(model, ({ id }) => modes.get(id) ?? "user", false),
    textColumn(
      "File",
      ({ id }) => baseName(files[id].path),
      ({ id }) => lineLink(model, id, 0),
      "25%",
    ),
    textColumn(
      "Path",
      ({ id }) => files[id].path,
      ({ id }) => el("span", { class: "muted" }, files[id].path),
    ),
  ];
  return [...coverageNotes(model), searchableCard("Files", { columns, rows, sort: "Self" })];
}

/**
 * @template T
 * @param {string} view
 * @param {Omit<TableSpec<T>, "limit">} list
 */
function topCard(view, list) {
  const all = el("a", { href: viewLink({ view }) }, `All ${view} →`);
  return card(`Hot ${view}`, all, dataTable({ ...list, limit: TOP_ROWS, fixed: true }));
}

/** @param {Model} model */
function hotFunctionsCard(model) {
  return topCard("functions", functionList(model, true));
}

/** @param {Model} model */
function hotLinesCard(model) {
  const list = lineList(model, true);
  return list.rows.length > 0 && topCard("lines", list);
}
