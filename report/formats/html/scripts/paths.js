/* Code-path counters. The rows are those of pcreport --paths --format=json. */
/* exported pathsView */

/**
 * @typedef {object} PathRow
 * @property {string} name
 * @property {string} source How it was measured.
 * @property {number | null} probe_cost_ns
 * @property {number} count
 * @property {number} discarded
 * @property {number} total_ns
 * @property {number | null} min_ns
 * @property {number | null} max_ns
 * @property {number | null} median_ns
 * @property {number | null} p99_ns
 * @property {number} bytes
 * @property {number | null} min_bytes
 * @property {number | null} max_bytes
 * @property {number} count_with_bytes
 * @property {number} [before_count] In a comparison, in which the row is a Change too.
 */

/**
 * pcreport's verdicts or, under a filter, the figures alone.
 * @param {Comparison} comparison
 * @returns {MeasuredChange[]}
 */
function pathChanges({ model: { data }, before, after, filter }) {
  if (!isNarrowed(filter)) {
    const judged = /** @type {(PathRow & Change)[]} */ (data.paths?.rows ?? []);
    return judged.map((row) => ({ ...row, counts: [row.before_count ?? 0, row.count] }));
  }
  const mean = (/** @type {PathRow | undefined} */ row) =>
    row ? shareOf(row.total_ns, row.count) : 0;
  return pairRows(filteredPaths(data, before), filteredPaths(data, after)).map((pair) => ({
    ...unjudgedChange(mean(pair.before), mean(pair.after)),
    name: pair.either.name,
    counts: [pair.before?.count ?? 0, pair.after?.count ?? 0],
  }));
}

/** @param {Model} model */
function comparedPaths(model) {
  const comparison = Comparison.of(model);
  if (!comparison) return [];
  const title = "Change in the mean time of a pass";
  return [
    comparisonNotes(comparison, "--paths", !isNarrowed(comparison.filter)),
    measuredChangesCard(title, "Path", "Passes", pathChanges(comparison)),
  ];
}

/**
 * The line beneath a path: how it was measured, and the data that it moved.
 * @param {PathRow} row
 */
function pathDetails(row) {
  const { bytes, count_with_bytes: passes, probe_cost_ns: cost } = row;
  const [least, mean, most] = [row.min_bytes ?? 0, shareOf(bytes, passes), row.max_bytes ?? 0].map(
    formatBytes,
  );
  const texts = [
    cost !== null && `probe cost ${formatDuration(cost)}`,
    passes > 0 && `${formatBytes(bytes)} in all`,
    passes > 0 && `${least} least, ${mean} mean, ${most} most`,
    // Only if every pass has a volume is the total time that of these bytes.
    passes === row.count &&
      row.total_ns > 0 &&
      `${formatBytes((1e9 * bytes) / row.total_ns)}/s while in the path`,
  ];
  return el(
    "div",
    { class: "muted wrapped" },
    tag(row.source),
    " ",
    texts.filter(Boolean).join(" · "),
  );
}

/** @param {Model} model */
function pathsView(model) {
  const rows = filteredPaths(model.data, {
    profile: model.data.profile,
    filter: model.weights.filter,
  });
  /**
   * @param {string} title
   * @param {(row: PathRow) => number | null} value
   */
  const timeColumn = (title, value) =>
    countColumn(
      title,
      (/** @type {PathRow} */ row) => (row.count ? value(row) : null),
      formatDuration,
    );
  /** @type {Column<PathRow>[]} */
  const columns = [
    textColumn(
      "Path",
      ({ name }) => name,
      ({ name }) => el("span", { class: "code wrapped" }, name),
    ),
    countColumn("Passes", (row) => row.count),
    countColumn("Not timed", (row) => row.discarded),
    timeColumn("Total time", (row) => row.total_ns),
    timeColumn("Shortest", (row) => row.min_ns),
    timeColumn("Median", (row) => row.median_ns),
    timeColumn("Mean", (row) => row.total_ns / row.count),
    timeColumn("99th pct.", (row) => row.p99_ns),
    timeColumn("Longest", (row) => row.max_ns),
  ];
  const note =
    "Counts and times are measured, not sampled. Probe cost is what measuring adds to each pass. " +
    "Percentiles come from a histogram. A pass is not timed if libpc saw it end on another CPU, " +
    "or if a probe never saw it end.";
  return [
    ...comparedPaths(model),
    measuredNote(model),
    searchableCard("Code paths", { columns, rows, sort: "Total time", below: pathDetails }),
    el("p", { class: "footnote" }, note),
  ];
}
