/*
 * Before and after. Shares are compared, since two runs may differ in length and rate. Inlined
 * functions stay inside their hosts: the old binary, and with it its DWARF, is usually gone.
 */
/* exported compareView */

/** @typedef {{id: number, before: number, after: number, change: number, real: boolean}} ChangeRow */

/** Standard errors. A graph has hundreds of boxes, so the usual 2 would colour many by chance. */
const NOISE_LIMIT = 3.5;

class Comparison {
  /**
   * @param {Model} model
   * @param {Profile} before
   */
  constructor(model, before) {
    const filter = { event: model.weights.filter.event, inlined: false };
    this.model = model;
    this.before = new Weights(model.tree, before, filter);
    this.after = new Weights(model.tree, model.data.profile, filter);
  }

  /**
   * @param {number} before Samples.
   * @param {number} after
   */
  change(before, after) {
    return shareOf(after, this.after.samples) - shareOf(before, this.before.samples);
  }

  /** @returns {ChangeRow[]} */
  rows() {
    const [before, after] = [this.before, this.after].map(
      (side) => this.model.functionSums(side).self,
    );
    const significant = new Set(this.model.data.significant?.[this.after.filter.event]);
    return [...after.keys()]
      .filter((id) => before[id] || after[id])
      .map((id) => {
        const change = this.change(before[id], after[id]);
        return { id, before: before[id], after: after[id], change, real: significant.has(id) };
      });
  }

  /** @param {FlameBox} box */
  figuresOf({ nodes }) {
    const [before, after] = [this.before.totalOf(nodes), this.after.totalOf(nodes)];
    const pooled = (before + after) / (this.before.samples + this.after.samples);
    const error = Math.sqrt(
      pooled * (1 - pooled) * (1 / this.before.samples + 1 / this.after.samples),
    );
    const change = this.change(before, after);
    return { before, after, change, real: Math.abs(change) > NOISE_LIMIT * error };
  }

  /** @type {FlamePalette} */
  colour = (box, dark) => {
    const { change, real } = this.figuresOf(box);
    if (!real) return dark ? "hsl(220 10% 27%)" : "hsl(220 12% 88%)";
    const strength = Math.min(1, Math.sqrt(Math.abs(change) / 0.4));
    const lightness = dark ? 28 + 18 * strength : 88 - 22 * strength;
    return `hsl(${change > 0 ? 2 : 214} ${dark ? 40 + 25 * strength : 88}% ${lightness}%)`;
  };

  /** @param {FlameBox} box */
  describe = (box) => {
    const { before, after, change, real } = this.figuresOf(box);
    const shares = [shareOf(before, this.before.samples), shareOf(after, this.after.samples)];
    const verdict = real ? `${formatPoints(change)} points` : "within noise";
    return `${shares.map(formatPercent).join(" → ")} · ${verdict} · ${formatCount(before)} → ${counted(after, "sample")}`;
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
    ["grew", "Larger share"],
    ["shrank", "Smaller share"],
    ["steady", "Within noise"],
  ]);
  const widths = choice("Widths", "widths", [
    ["after", "Widths after"],
    ["before", "Widths before"],
  ]);
  const controls = el("div", { class: "controls" }, key, widths, graph.searchBox(alsoSearch));
  return card("What changed", controls, graph.element);
}

/**
 * @param {Comparison} comparison
 * @param {ChangeRow[]} rows
 */
function changeTable({ model, before, after }, rows) {
  const largest = rows.reduce((most, { change }) => Math.max(most, Math.abs(change)), 0);
  /** @param {ChangeRow} row */
  const colour = ({ change, real }) => (real ? (change > 0 ? "grew" : "shrank") : "steady");
  /** @param {ChangeRow} row */
  const change = (row) =>
    el(
      "div",
      {},
      el("b", {}, formatPoints(row.change)),
      meter(shareOf(Math.abs(row.change), largest), colour(row)),
    );
  /** @param {ChangeRow} row */
  const verdict = (row) => {
    if (!row.real) return "within noise";
    if (!row.before || !row.after) return row.after ? "new" : "gone";
    return row.change > 0 ? "larger" : "smaller";
  };
  /** @type {Column<ChangeRow>[]} */
  const columns = [
    {
      title: "Change",
      help: "In points of self share",
      kind: "share",
      value: (row) => Math.abs(row.change),
      cell: change,
    },
    textColumn("Verdict", verdict, (row) => tag(verdict(row), `is-${colour(row)}`), "8rem"),
    functionColumn(model),
    imageColumn(model, "14%"),
    countColumn("Before", (row) => shareOf(row.before, before.samples), formatPercent),
    countColumn("After", (row) => shareOf(row.after, after.samples), formatPercent),
    countColumn("Samples before", (row) => row.before),
    countColumn("Samples after", (row) => row.after),
  ];
  return new DataTable({ columns, rows, sort: "Change", limit: 25, routed: true });
}

/**
 * @param {string} label
 * @param {Profile} profile
 * @param {Weights} weights
 */
function sideTile(label, { start, end }, { samples, event }) {
  const duration = formatDuration((end - start) * 1e9);
  if (!event || !isClock(event)) return tile(label, counted(samples, "sample"), `in ${duration}`);
  return tile(
    label,
    `${formatDuration(event.period)} of CPU`,
    `${counted(samples, "sample")} in ${duration}`,
  );
}

/** @param {Model} model */
function compareView(model) {
  const { before, profile } = model.data;
  if (!before) return [];
  const comparison = new Comparison(model, before);
  const rows = comparison.rows();
  const real = rows.filter((row) => row.real).length;
  const tiles = el(
    "div",
    { class: "tiles" },
    sideTile("Before", before, comparison.before),
    sideTile("After", profile, comparison.after),
    tile(
      "Real changes",
      formatCount(real),
      `among ${counted(rows.length, "function")}; the rest are within noise`,
    ),
  );
  const warnings = warningList([...new Set([...before.warnings, ...profile.warnings])]);
  const runs = el("div", { class: "pair" }, runsCard("Before", before), runsCard("After", profile));
  if (!comparison.before.samples || !comparison.after.samples) return [warnings, tiles, runs];
  const table = changeTable(comparison, rows);
  const graph = changeGraphCard(comparison, (query) => table.search(query));
  return [
    warnings,
    tiles,
    graph,
    card("Functions, by change in self share", null, table.element),
    runs,
  ];
}
