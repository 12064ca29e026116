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
 * @property {number} count_with_bytes
 * @property {number} [before_count] In a comparison, in which the row is a Change too.
 */

/** @param {PathRow[]} paths */
function pathChangesCard(paths) {
  const rows = /** @type {(PathRow & Change)[]} */ (paths.filter((row) => "verdict" in row));
  /** @type {Column<PathRow & Change>[]} */
  const columns = [
    textColumn(
      "Path",
      ({ name }) => name,
      ({ name }) => el("span", { class: "code", title: name }, name),
    ),
    ...changeColumns(rows, formatDuration),
    countColumn("Passes before", (row) => row.before_count ?? null),
    countColumn("Passes after", (row) => row.count),
  ];
  const table = dataTable({ columns, rows, sort: "Change", limit: 10 });
  return rows.length > 0 && card("Change in the mean time of a pass", null, table);
}

/** @param {Model} model */
function pathsView(model) {
  const rows = model.data.paths?.rows ?? [];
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
      ({ name }) => el("span", { class: "code", title: name }, name),
    ),
    textColumn(
      "Probe",
      ({ source }) => source,
      ({ source }) => tag(source),
      "6.5rem",
    ),
    countColumn("Passes", (row) => row.count),
    countColumn("Not timed", (row) => row.discarded),
    timeColumn("Total time", (row) => row.total_ns),
    timeColumn("Shortest", (row) => row.min_ns),
    timeColumn("Median", (row) => row.median_ns),
    timeColumn("Mean", (row) => row.total_ns / row.count),
    timeColumn("99th pct.", (row) => row.p99_ns),
    timeColumn("Longest", (row) => row.max_ns),
    countColumn("Data", (row) => (row.count_with_bytes ? row.bytes : null), formatBytes),
    countColumn("Probe cost", (row) => row.probe_cost_ns, formatDuration),
  ];
  const note =
    "Counts and times are measured, not sampled. Probe cost is what measuring adds to each pass. " +
    "Percentiles come from a histogram. A pass is not timed if libpc saw it end on another CPU, " +
    "or if a probe never saw it end.";
  return [
    pathChangesCard(rows),
    searchableCard("Code paths", { columns, rows, sort: "Total time" }),
    el("p", { class: "footnote" }, note),
  ];
}
