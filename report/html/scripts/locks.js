/* Contended locks and their callers. The rows are those of pcreport --locks --format=json. */
/* exported locksView */

/**
 * @typedef {object} LockRow
 * @property {string} lock
 * @property {string} type
 * @property {number} contentions
 * @property {number} contentions_sampled
 * @property {number | null} acquisitions
 * @property {number} wait_ns
 * @property {number} max_wait_ns
 * @property {{symbol: string, contentions: number, wait_ns: number}[]} callers
 */

const MOST_LOCK_CALLERS = 8;

/** @param {LockRow} lock */
function lockColour({ type }) {
  return /user|futex|cond/.test(type) ? "user" : "kernel";
}

/**
 * @param {Model} model
 * @param {LockRow} lock
 * @param {number} whole The wait for all locks.
 */
function lockCallers(model, lock, whole) {
  const items = lock.callers
    .slice(0, MOST_LOCK_CALLERS)
    .map(({ symbol, contentions, wait_ns: wait }) => {
      const id = findFunction(model, { function: symbol });
      const name =
        id === undefined ? el("span", { class: "code" }, symbol) : functionLink(model, id);
      const figure = `${formatDuration(wait)} in ${counted(contentions, "wait")}`;
      return nestedItem(shareOf(wait, whole), `${lockColour(lock)} soft`, name, figure);
    });
  return items.length > 0 && el("ul", { class: "nested" }, ...items);
}

/** @param {Model} model */
function locksView(model) {
  const rows = model.data.locks?.rows ?? [];
  const wait = sumOf(rows.map((row) => row.wait_ns));
  const longest = rows.reduce((most, row) => Math.max(most, row.max_wait_ns), 0);
  const sampled = sumOf(rows.map((row) => row.contentions_sampled));
  /** @type {Column<LockRow>[]} */
  const columns = [
    shareColumn("Share of wait", (row) => row.wait_ns, wait, lockColour),
    textColumn(
      "Lock",
      ({ lock }) => lock,
      ({ lock }) => el("span", { class: "code", title: lock }, lock),
    ),
    textColumn(
      "Type",
      ({ type }) => type,
      ({ type }) => tag(type),
      "9rem",
    ),
    countColumn("Contentions", (row) => row.contentions),
    countColumn("Acquisitions", (row) => row.acquisitions),
    countColumn("Mean wait", (row) => shareOf(row.wait_ns, row.contentions), formatDuration),
    countColumn("Longest", (row) => row.max_wait_ns, formatDuration),
    countColumn("Total wait", (row) => row.wait_ns, formatDuration),
  ];
  const tiles = el(
    "div",
    { class: "tiles" },
    tile("Time spent waiting", formatDuration(wait), `for ${counted(rows.length, "lock")}`),
    tile(
      "Contentions",
      formatCount(sumOf(rows.map((row) => row.contentions))),
      `${formatCount(sampled)} sampled`,
    ),
    tile("Longest wait", formatDuration(longest)),
  );
  const below = (/** @type {LockRow} */ row) => lockCallers(model, row, wait);
  return [
    tiles,
    searchableCard("Locks and their callers", { columns, rows, sort: "Share of wait", below }),
  ];
}
