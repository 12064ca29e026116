/* The views of one function and of one file. */
/* exported fileView, functionView, noStacksNote */

/** @param {Model} model */
function noStacksNote(model) {
  const text = model.data.profile.events.some(({ stacks }) => stacks)
    ? "Stacks were not recorded for this event."
    : "This session has no call stacks. Record with pcrecord -g to see who calls what.";
  return el("p", { class: "note" }, text);
}

/**
 * @param {Model} model
 * @param {string} name
 * @param {{self: number, total: number}} row
 * @param {Child[]} facts
 */
function detailHeader(model, name, { self, total }, ...facts) {
  /**
   * @param {string} label
   * @param {number} samples
   */
  const figure = (label, samples) =>
    tile(label, formatPercent(shareOf(samples, model.weights.samples)), counted(samples, "sample"));
  const title = el("div", {}, el("h2", { class: "code" }, name), el("p", {}, ...facts));
  const figures = [
    figure("Self", self),
    (model.hasStacks || total > self) && figure("Total", total),
  ];
  return el("header", { class: "subject" }, title, ...figures);
}

/**
 * @param {Model} model
 * @param {string} title
 * @param {Row[]} rows
 * @param {"self" | "total"} measure
 */
function functionsCard(model, title, rows, measure) {
  /** @type {Column<Row>[]} */
  const columns = [
    shareColumn(
      "Share",
      (row) => row[measure],
      model.weights.samples,
      ({ id }) => model.modeOf(id),
    ),
    functionColumn(model),
  ];
  const body = rows.length
    ? dataTable({ columns, rows, sort: "Share", limit: 8 })
    : emptyNote("None.");
  return card(title, null, body);
}

/**
 * One card for each file that holds some of the function's lines, the heaviest first.
 * @param {Model} model
 * @param {number} id
 */
function functionSource(model, id) {
  const { functions } = model.data;
  const rows = model.linesOfFunction(id).sort((a, b) => b.total - a.total);
  const cards = [...new Set(rows.map(({ file }) => file))].map((file) => {
    const start = file === functions.file[id] ? functions.line[id] : 0;
    return sourceCard(
      model,
      file,
      rows.filter((row) => row.file === file),
      start,
    );
  });
  const advice = "Build it with -g, install its debug package, or give pcreport --image-path.";
  const missing = emptyNote(
    `There is no line information for this code in ${imageName(model, id)}. ${advice}`,
  );
  return cards.length ? cards : [card("Source", null, missing)];
}

/** @param {Model} model */
function functionView(model) {
  const route = currentRoute();
  const id = findFunction(model, route);
  const row = model.functions().find((each) => each.id === id);
  if (!row)
    return [card(route.function ?? "", null, emptyNote("This function has no samples here."))];
  const { name, file, line } = model.data.functions;
  const nodes = model.weights
    .outermost((each) => each === row.id)
    .filter((node) => model.weights.total[node]);
  const graph = plainFlameGraph(model, nodes);
  const header = detailHeader(
    model,
    name[row.id],
    row,
    imageLabel(model, row.id),
    file[row.id] >= 0 && lineLink(model, file[row.id], line[row.id]),
    model.modeOf(row.id) === "kernel" && tag("kernel"),
    graph.root.isInlined && tag("inlined"),
  );
  const calls = model.hasStacks
    ? [
        functionsCard(model, "Callers", model.neighbours(row.id, "callers"), "total"),
        functionsCard(model, "Callees", model.neighbours(row.id, "callees"), "total"),
      ]
    : [card("Callers and callees", null, noStacksNote(model))];
  const beneath =
    graph.root.children.length > 0 &&
    card("Beneath this function", graph.searchBox(), graph.element);
  const main = el("div", { class: "stack" }, ...functionSource(model, row.id), beneath);
  return [header, el("div", { class: "sided" }, main, el("div", { class: "stack" }, ...calls))];
}

/** @param {Model} model */
function fileView(model) {
  const { files, sites, functions } = model.data;
  const path = currentRoute().file ?? "";
  const row = model.files().find(({ id }) => files[id].path === path);
  const lines = model.lines((site) => sites.file[site] === row?.id);
  if (!row || !lines.length) return [card(path, null, emptyNote("This file has no samples here."))];
  const inside = model.weights.sumBy(functions.name.length, (node) =>
    sites.file[model.tree.site[node]] === row.id ? model.tree.function[node] : -1,
  );
  const source = sourceCard(model, row.id, lines, Number(currentRoute().line));
  return [
    detailHeader(model, baseName(path), row, el("span", { class: "muted" }, path)),
    el(
      "div",
      { class: "sided" },
      source,
      functionsCard(model, "Functions, by self", rowsOf(inside), "self"),
    ),
  ];
}
