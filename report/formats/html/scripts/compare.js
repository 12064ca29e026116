/*
 * The view of before and after. Inlined functions stay inside their hosts here, because the old
 * binary, and with it its DWARF, is usually gone.
 */
/* exported compareView */

/** @type {Record<string, number>} */
const CHANGE_HUES = { grew: 2, shrank: 214, larger: 38, smaller: 172 };

/**
 * The more of the whole that a box has gained or lost, the stronger its colour.
 * @param {Comparison} comparison
 * @returns {FlamePalette}
 */
function changePalette(comparison) {
  const { before_value: before, after_value: after } = comparison.total;
  const whole = comparison.basis === "share" ? 100 : Math.max(before ?? 0, after ?? 0);
  return (box, dark) => {
    const change = comparison.changeOf(box);
    const hue = CHANGE_HUES[changeColour(change)];
    if (!change || !hue) return dark ? "hsl(220 10% 27%)" : "hsl(220 12% 88%)";
    const strength = Math.min(1, Math.sqrt(shareOf(Math.abs(differenceOf(change)), whole) / 0.4));
    const lightness = dark ? 28 + 18 * strength : 88 - 22 * strength;
    const saturation = dark ? 40 + 25 * strength : 88;
    return `hsl(${hue} ${change.verdict ? saturation : saturation * strength}% ${lightness}%)`;
  };
}

/**
 * @param {Comparison} comparison
 * @param {FlameBox} box
 */
function describeBox(comparison, box) {
  const change = comparison.changeOf(box);
  if (!change) return "cannot tell: too few samples";
  const values = [change.before_value, change.after_value].map((value) =>
    comparison.format(value ?? 0),
  );
  return [values.join(" → "), change.verdict, describeChange(change)].filter(Boolean).join(" · ");
}

/** @param {Comparison} comparison */
function changeLegend({ judged, basis }) {
  if (!judged)
    return legend([
      ["larger", "More"],
      ["smaller", "Less"],
    ]);
  return legend([
    ["grew", basis === "share" ? "Larger share" : "Slower"],
    ["shrank", basis === "share" ? "Smaller share" : "Faster"],
    ["steady", "Within noise"],
  ]);
}

/**
 * @param {Comparison} comparison
 * @param {(query: string) => void} alsoSearch
 */
function changeGraphCard(comparison, alsoSearch) {
  const { model, before, after } = comparison;
  const hasBoth = before.weights.samples > 0 && after.weights.samples > 0;
  const isOld = hasBoth ? currentRoute().widths === "before" : before.weights.samples > 0;
  const { weights } = isOld ? before : after;
  const root = new FlameBox({ model, weights }, model.tree.function[0], [0]);
  const graph = new FlameGraph(root, changePalette(comparison), (box) =>
    describeBox(comparison, box),
  );
  const widths = choice("Widths", "widths", [
    ["after", "Widths after"],
    ["before", "Widths before"],
  ]);
  const controls = [changeLegend(comparison), hasBoth && widths, graph.searchBox(alsoSearch)];
  return card("What changed", el("div", { class: "controls" }, ...controls), graph.element);
}

/** @param {Comparison} comparison */
function changeTable(comparison) {
  const { model, format } = comparison;
  const rows = comparison.functions();
  /** @type {Column<FunctionChange>[]} */
  const columns = changeColumns(rows, (amount) => format(amount));
  const firstFigure = columns.findIndex(({ title }) => title === "Before");
  columns.splice(firstFigure, 0, functionColumn(model), imageColumn(model, "12%"));
  return new DataTable({ columns, rows, sort: "Change", limit: 25, routed: true });
}

/**
 * The verdict on the whole or, under a filter that has none, the bare difference.
 * @param {Comparison} comparison
 */
function leadingTile({ verdicts, total, format, basis }) {
  if (!verdicts) {
    const difference = formatSigned(differenceOf(total), format);
    return basis !== "share" && tile("Difference, not judged", difference, describeChange(total));
  }
  if (!verdicts.whole) return null;
  const { change, measure, is_time: isTime } = verdicts.whole;
  const size = format(Math.abs(differenceOf(change)), isTime);
  const verdict = tile(
    "Verdict",
    capitalised(change.verdict ?? "") + (changeColour(change) === "steady" ? "" : ` by ${size}`),
    `${describeChange(change)} in ${measure}`,
  );
  verdict.classList.add("verdict", `is-${changeColour(change)}`);
  return verdict;
}

/** @param {Comparison} comparison */
function comparisonTiles(comparison) {
  const { judged, total, format, before, after, basis } = comparison;
  /** @type {(label: string, value: number | null, side: ComparedSide) => Child} */
  const sideTile = (label, value, { weights: { samples, event } }) =>
    basis !== "share" &&
    value !== null &&
    tile(label, format(value), `${counted(samples, "sample")} of ${event.name}`);
  const changes =
    judged &&
    tile(
      "Real changes",
      formatCount(judged.functions.filter((row) => changeColour(row) !== "steady").length),
      `among ${counted(judged.functions.length, "function")}; the rest are within noise`,
    );
  return el(
    "div",
    { class: "tiles" },
    leadingTile(comparison),
    sideTile("Before", total.before_value, before),
    sideTile("After", total.after_value, after),
    changes,
  );
}

/** @param {Comparison} comparison */
function changeCards(comparison) {
  if (!comparison.before.weights.samples && !comparison.after.weights.samples)
    return [card("What changed", null, emptyNote("No samples pass the filters."))];
  const table = changeTable(comparison);
  return [
    changeGraphCard(comparison, (query) => table.search(query)),
    card("Functions, by the change in their own cost", null, table.element),
  ];
}

/** @param {Model} model */
function compareView(model) {
  const comparison = model.data.profile.events.length > 0 && Comparison.of(model);
  if (!comparison) return [];
  const { verdicts } = comparison;
  const [before, after] = [comparison.before.profile, comparison.after.profile];
  const scope = isNarrowed(comparison.filter) ? ", without the filters" : "";
  const answer = verdicts?.answer.join("\n").replaceAll(" -> ", " → ");
  return [
    comparisonTiles(comparison),
    answer && el("p", { class: "footnote answer" }, answer),
    comparisonNotes(comparison, "-l", Boolean(verdicts)),
    warningList([...new Set([...before.warnings, ...after.warnings])]),
    timelineCard(model),
    ...changeCards(comparison),
    factList(before.facts, `Before${scope}:`),
    factList(after.facts, `After${scope}:`),
    el("div", { class: "pair" }, runsCard("Before", before), runsCard("After", after)),
  ];
}
