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
    tile(
      label,
      formatPercent(shareOf(samples, model.weights.samples)),
      model.weights.describe(samples),
    );
  const brief = name.length > 100 ? briefName(name) : name;
  const whole =
    brief !== name &&
    el("details", {}, el("summary", {}, "Whole name"), el("p", { class: "code" }, name));
  const title = el("div", {}, el("h2", { class: "code" }, brief), el("p", {}, ...facts), whole);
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
    amountColumn(model, (row) => row[measure]),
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

/**
 * Says why a function has no samples, and shows its source all the same.
 * @param {Model} model
 * @param {number | undefined} id
 */
function unsampledFunction(model, id) {
  const title = briefName(currentRoute().function ?? "");
  if (id === undefined)
    return [card(title, null, emptyNote("This profile has no samples of such a function."))];
  const { tree, weights, data } = model;
  const { file, line } = data.functions;
  const isInlined = tree.function.some((each, node) => each === id && weights.total[node] > 0);
  const note = isInlined
    ? emptyNote(
        "This function is inlined, so its samples count in its hosts. ",
        routeButton("unfold", "Show inlined functions", { inlined: undefined }),
      )
    : emptyNote(
        `This function has no samples of ${weights.event?.name ?? "any event"} that pass the filters.`,
      );
  return [card(title, null, note), file[id] >= 0 && sourceCard(model, file[id], [], line[id])];
}

/** @param {Model} model */
function functionView(model) {
  const route = currentRoute();
  const id = findFunction(model, route);
  const row = model.functions().find((each) => each.id === id);
  if (!row) return unsampledFunction(model, id);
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
  const id = files.findIndex((file) => file.path === path);
  if (id < 0) return [card(path, null, emptyNote("This profile has no samples in such a file."))];
  const row = model.files().find((each) => each.id === id) ?? { id, self: 0, total: 0 };
  const inside = model.weights.sumBy(functions.name.length, (node) =>
    sites.file[model.tree.site[node]] === row.id
      ? model.tree.function[model.weights.shown(node)]
      : -1,
  );
  const source = sourceCard(model, id, model.linesOfFile(id), Number(currentRoute().line));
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
