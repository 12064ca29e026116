/* How a change between two profiles is worded and tabulated. */
/* exported describeChange, measuredChangesCard, unjudgedChange */

/** @typedef {(amount: number) => string} AmountFormat */

/**
 * Two figures side by side. Only pcreport can say whether they differ by more than noise.
 * @param {number} before
 * @param {number} after
 * @returns {Change}
 */
function unjudgedChange(before, after) {
  return {
    before_value: before,
    after_value: after,
    change_percent: before ? (100 * (after - before)) / before : null,
    change_low: null,
    change_high: null,
  };
}

/** @param {Change} change */
function differenceOf(change) {
  return (change.after_value ?? 0) - (change.before_value ?? 0);
}

/**
 * Red and blue are kept for verdicts. A change that was not judged has colours of its own.
 * @param {Change | undefined} change
 */
function changeColour(change) {
  if (change && change.verdict === undefined && differenceOf(change))
    return differenceOf(change) > 0 ? "larger" : "smaller";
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
function formatChange({ change_percent: percent, before_value: before, after_value: after }) {
  if (percent === null) return after ? "new" : before ? "gone" : "0";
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
 * The change in percent, with its interval if it has one.
 * @param {Change} change
 */
function describeChange(change) {
  const interval = formatInterval(change);
  return formatChange(change) + (interval && ` (${interval})`);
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
  const width = "6.5rem";
  /** @type {Column<T>[]} */
  const columns = [
    {
      title: "Change",
      kind: "share",
      width: "10.5rem",
      value: (row) => Math.abs(differenceOf(row)),
      cell: difference,
    },
    textColumn("Verdict", verdict, (row) => tag(verdict(row), `is-${changeColour(row)}`), "7rem"),
    { ...countColumn("Before", (row) => row.before_value, format), width },
    { ...countColumn("After", (row) => row.after_value, format), width },
    { ...countColumn("By", (row) => row.change_percent ?? Infinity), cell: formatChange, width },
    textColumn("Interval", formatInterval, formatInterval, "9rem"),
  ];
  if (rows.some((row) => row.verdict !== undefined)) return columns;
  return columns.filter(({ title }) => title !== "Verdict" && title !== "Interval");
}

/** @typedef {Change & {name: string, counts: [before: number, after: number]}} MeasuredChange */

/**
 * The table of changes that the views of locks and of paths begin with.
 * @param {string} title
 * @param {string} subject What a row is.
 * @param {string} occurrences What its counts are of.
 * @param {MeasuredChange[]} rows
 */
function measuredChangesCard(title, subject, occurrences, rows) {
  /** @type {Column<MeasuredChange>[]} */
  const columns = [
    textColumn(
      subject,
      ({ name }) => name,
      ({ name }) => el("span", { class: "code wrapped" }, name),
    ),
    ...changeColumns(rows, formatDuration),
    countColumn(`${occurrences} before`, ({ counts }) => counts[0]),
    countColumn(`${occurrences} after`, ({ counts }) => counts[1]),
  ];
  const table = dataTable({ columns, rows, sort: "Change", limit: 10 });
  return rows.length > 0 && card(title, null, table);
}
