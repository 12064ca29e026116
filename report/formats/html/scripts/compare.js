/*
 * Before and after. Every verdict and interval is pcreport's, so the page agrees with the text
 * report. Inlined functions stay inside their hosts: the old binary, and with it its DWARF, is
 * usually gone.
 */
/* exported changeColumns, compareView, unfilteredNote */

/** @typedef {(amount: number) => string} AmountFormat */

/** @param {Change} change */
function differenceOf(change) {
  return (change.after_value ?? 0) - (change.before_value ?? 0);
}

/** @param {Change | undefined} change */
function changeColour(change) {
  if (change?.verdict === "slower") return "grew";
  return change?.verdict === "faster" ? "shrank" : "steady";
}

/**
 * @param {number} value
 * @param {AmountFormat} format
 */
function formatSigned(value, format) {
  return value ? `${value < 0 ? "−" : "+"}${format(Math.abs(value))}` : "0";
}

/** @param {Change} change */
function formatChange({ change_percent: percent, after_value: after }) {
  if (percent === null) return after ? "new" : "gone";
  return percent === -100 ? "gone" : formatSigned(percent, (size) => `${size.toFixed(1)}%`);
}

/** @param {Change} change */
function formatInterval({ change_low: low, change_high: high }) {
  if (low === null) return "";
  const from = formatSigned(Math.floor(low), formatCount);
  if (high === null || high >= 1e4) return `${from}% or more`;
  return `${from} to ${formatSigned(Math.ceil(high), formatCount)}%`;
}

/**
 * The columns that functions, locks and paths have in common.
 * @template {Change} T
 * @param {T[]} rows
 * @param {AmountFormat} format
 * @returns {Column<T>[]}
 */
function changeColumns(rows, format) {
  const largest = rows.reduce((most, row) => Math.max(most, Math.abs(differenceOf(row))), 0);
  /** @param {T} row */
  const difference = (row) =>
    el(
      "div",
      { class: "difference" },
      el("b", {}, formatSigned(differenceOf(row), format)),
      meter(shareOf(Math.abs(differenceOf(row)), largest), changeColour(row)),
    );
  /** @param {T} row */
  const verdict = (row) => row.verdict || "none";
  return [
    {
      title: "Change",
      kind: "share",
      value: (row) => Math.abs(differenceOf(row)),
      cell: difference,
    },
    textColumn("Verdict", verdict, (row) => tag(verdict(row), `is-${changeColour(row)}`), "7rem"),
    countColumn("Before", (row) => row.before_value, format),
    countColumn("After", (row) => row.after_value, format),
    { ...countColumn("By", (row) => row.change_percent ?? Infinity), cell: formatChange },
    textColumn("Interval", formatInterval, formatInterval, "9rem"),
  ];
}

class Comparison {
  /**
   * @param {Model} model
   * @param {Profile} before
   * @param {Verdicts} verdicts
   */
  constructor(model, before, { basis, events }) {
    const filter = {
      ...filterOf(model.data, {}),
      event: model.weights.filter.event,
      inlined: false,
    };
    this.model = model;
    this.basis = basis;
    this.before = new Weights(model, before, filter);
    this.after = new Weights(model, model.data.profile, filter);
    this.verdicts = events[filter.event];
    this.boxes = new Map(this.verdicts.boxes.map((change) => [change.id, change]));
  }

  /** @type {AmountFormat} */
  format = (amount) => {
    if (this.basis === "share") return `${amount.toFixed(1)}%`;
    const text = this.verdicts.is_time ? formatDuration(amount) : formatCount(amount);
    return this.basis === "rate" ? `${text}/s` : text;
  };

  /** @param {FlameBox} box */
  changeOf({ nodes }) {
    return this.boxes.get(nodes.find((node) => this.boxes.has(node)) ?? -1);
  }

  /** @type {FlamePalette} */
  colour = (box, dark) => {
    const change = this.changeOf(box);
    if (!change || changeColour(change) === "steady")
      return dark ? "hsl(220 10% 27%)" : "hsl(220 12% 88%)";
    const root = this.boxes.get(0);
    const whole = Math.max(root?.before_value ?? 0, root?.after_value ?? 0);
    const strength = Math.min(1, Math.sqrt(shareOf(Math.abs(differenceOf(change)), whole) / 0.4));
    const lightness = dark ? 28 + 18 * strength : 88 - 22 * strength;
    const hue = change.verdict === "slower" ? 2 : 214;
    return `hsl(${hue} ${dark ? 40 + 25 * strength : 88}% ${lightness}%)`;
  };

  /** @param {FlameBox} box */
  describe = (box) => {
    const change = this.changeOf(box);
    if (!change) return "cannot tell: too few samples";
    const values = [change.before_value, change.after_value].map((value) =>
      this.format(value ?? 0),
    );
    return `${values.join(" → ")} · ${change.verdict} · ${formatChange(change)} (${formatInterval(change)})`;
  };
}

/**
 * @param {Comparison} comparison
 * @param {(query: string) => void} alsoSearch
 */
function changeGraphCard(comparison, alsoSearch) {
  const { model, before, after } = comparison;
  const weights = currentRoute().widths === "before" ? before : after;
  const root = new FlameBox({ model, weights }, model.tree.function[0], [0]);
  const graph = new FlameGraph(root, comparison.colour, comparison.describe);
  const key = legend([
    ["grew", comparison.basis === "share" ? "Larger share" : "Slower"],
    ["shrank", comparison.basis === "share" ? "Smaller share" : "Faster"],
    ["steady", "Within noise"],
  ]);
  const widths = choice("Widths", "widths", [
    ["after", "Widths after"],
    ["before", "Widths before"],
  ]);
  const controls = el("div", { class: "controls" }, key, widths, graph.searchBox(alsoSearch));
  return card("What changed", controls, graph.element);
}

/** @param {Comparison} comparison */
function changeTable({ model, verdicts, format }) {
  const rows = verdicts.functions;
  const [change, verdict, ...figures] = changeColumns(rows, format);
  /** @type {Column<FunctionChange>[]} */
  const columns = [change, verdict, functionColumn(model), imageColumn(model, "12%"), ...figures];
  return new DataTable({ columns, rows, sort: "Change", limit: 25, routed: true });
}

/** @param {Comparison} comparison */
function verdictTiles({ verdicts: { total, functions }, format, before, after }) {
  const real = functions.filter((row) => changeColour(row) !== "steady").length;
  const changes = tile(
    "Real changes",
    formatCount(real),
    `among ${counted(functions.length, "function")}; the rest are within noise`,
  );
  if (!total.verdict) return el("div", { class: "tiles" }, changes);
  const size =
    changeColour(total) === "steady" ? "" : ` by ${format(Math.abs(differenceOf(total)))}`;
  const verdict = tile(
    "Verdict",
    `${capitalised(total.verdict)}${size}`,
    `${formatChange(total)} (${formatInterval(total)})`,
  );
  verdict.classList.add("verdict", `is-${changeColour(total)}`);
  return el(
    "div",
    { class: "tiles" },
    verdict,
    tile("Before", format(total.before_value ?? 0), counted(before.samples, "sample")),
    tile("After", format(total.after_value ?? 0), counted(after.samples, "sample")),
    changes,
  );
}

/**
 * Verdicts are pcreport's, so the page cannot narrow them.
 * @param {Model} model
 */
function unfilteredNote({ data, weights }) {
  const text =
    "Changes are judged on the whole profiles, without the filters. To narrow them, give pcreport the same terms.";
  return data.before && isNarrowed(weights.filter) && el("p", { class: "footnote" }, text);
}

/** @param {Model} model */
function compareView(model) {
  const { before, profile, comparison: verdicts } = model.data;
  if (!before || !verdicts?.events.length) return [];
  const comparison = new Comparison(model, before, verdicts);
  const opening = [
    verdictTiles(comparison),
    el("p", { class: "footnote answer" }, verdicts.answer.join("\n").replaceAll(" -> ", " → ")),
    unfilteredNote(model),
    warningList([...new Set([...before.warnings, ...profile.warnings])]),
  ];
  const runs = el("div", { class: "pair" }, runsCard("Before", before), runsCard("After", profile));
  opening.push(factList(before.facts, "Before:"), factList(profile.facts, "After:"));
  if (!comparison.before.samples || !comparison.after.samples) return [...opening, runs];
  const table = changeTable(comparison);
  const graph = changeGraphCard(comparison, (query) => table.search(query));
  return [
    ...opening,
    graph,
    card("Functions, by the change in their own cost", null, table.element),
    runs,
  ];
}
