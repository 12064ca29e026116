/* Contended locks and their callers, from what pcreport --locks --format=json prints. */
/* exported locksView */

/**
 * @typedef {object} LockReport
 * @property {LockRow[]} rows
 * @property {string[]} lock_sampling
 * @property {number} lost
 */

/**
 * @typedef {object} LockRow A null figure was not measured.
 * @property {string} lock
 * @property {string} type
 * @property {string | null} app None for the kernel's.
 * @property {boolean} idle Its waits are for work to do, and not for another thread to let go.
 * @property {number} contentions
 * @property {number} contentions_sampled
 * @property {number} wait_ns
 * @property {number | null} mean_wait_ns
 * @property {number} max_wait_ns
 * @property {number | null} acquisitions
 * @property {number | null} collision_percent
 * @property {number | null} mean_hold_ns
 * @property {number} [before_contentions] In a comparison, in which the row is a Change too.
 * @property {{symbol: string, image: string, contentions: number, wait_ns: number}[]} callers
 */

const MOST_LOCK_CALLERS = 8;

/** @param {LockRow} lock */
function lockColour({ app, idle }) {
  if (idle) return "steady";
  return app ? "user" : "kernel";
}

/**
 * @param {Model} model
 * @param {LockRow} lock
 * @param {number} whole The wait for all locks.
 */
function lockCallers(model, lock, whole) {
  const items = lock.callers
    .slice(0, MOST_LOCK_CALLERS)
    .map(({ symbol, image, contentions, wait_ns: wait }) => {
      const id = findFunction(model, { function: symbol, image: baseName(image) });
      const name =
        id === undefined ? el("span", { class: "code" }, symbol) : functionLink(model, id);
      const figure = `${formatDuration(wait)} in ${counted(contentions, "wait")}`;
      return nestedItem(shareOf(wait, whole), `${lockColour(lock)} soft`, name, figure);
    });
  return items.length > 0 && el("ul", { class: "nested" }, ...items);
}

/**
 * @param {Model} model
 * @param {LockRow[]} rows
 * @returns {Omit<TableSpec<LockRow>, "limit">}
 */
function lockList(model, rows) {
  const wait = sumOf(rows.map((row) => row.wait_ns));
  /** @param {LockRow} row */
  const name = ({ lock, app }) => (app ? `${lock} (${baseName(app)})` : lock);
  /** @type {Column<LockRow>[]} */
  const holding = [
    countColumn("Acquisitions", (row) => row.acquisitions),
    countColumn(
      "Collisions",
      (row) => row.collision_percent,
      (percent) => formatPercent(percent / 100),
    ),
    countColumn("Mean hold", (row) => row.mean_hold_ns, formatDuration),
  ];
  /** @type {Column<LockRow>[]} */
  const columns = [
    shareColumn("Share of wait", (row) => row.wait_ns, wait, lockColour),
    textColumn("Lock", name, (row) => el("span", { class: "code", title: name(row) }, name(row))),
    textColumn(
      "Type",
      ({ type }) => type,
      ({ type }) => tag(type),
      "8rem",
    ),
    ...(rows.some(({ acquisitions }) => acquisitions !== null) ? holding : []),
    countColumn("Waits", (row) => row.contentions),
    countColumn("Mean wait", (row) => row.mean_wait_ns, formatDuration),
    countColumn("Longest", (row) => row.max_wait_ns, formatDuration),
    countColumn("Total wait", (row) => row.wait_ns, formatDuration),
  ];
  return { columns, rows, sort: "Share of wait", below: (row) => lockCallers(model, row, wait) };
}

/**
 * @param {Model} model
 * @param {LockRow[]} locks
 */
function lockChangesCard(model, locks) {
  const rows = /** @type {(LockRow & Change)[]} */ (locks.filter((row) => "verdict" in row));
  /** @type {Column<LockRow & Change>[]} */
  const columns = [
    textColumn(
      "Lock",
      ({ lock }) => lock,
      ({ lock }) => el("span", { class: "code", title: lock }, lock),
    ),
    ...changeColumns(rows, formatDuration),
    countColumn("Waits before", (row) => row.before_contentions ?? null),
    countColumn("Waits after", (row) => row.contentions),
  ];
  const unit = model.data.comparison?.basis === "total" ? "run" : "second";
  const table = dataTable({ columns, rows, sort: "Change", limit: 10 });
  return rows.length > 0 && card(`Change in the wait per ${unit}`, null, table);
}

/** @param {Model} model */
function locksView(model) {
  const { locks } = model.data;
  if (!locks) return [];
  const rows = locks.rows.filter(({ idle }) => !idle);
  const idle = locks.rows.filter((row) => row.idle);
  /** @param {"wait_ns" | "contentions" | "contentions_sampled"} figure */
  const total = (figure) => sumOf(rows.map((row) => row[figure]));
  const longest = rows.reduce((most, row) => Math.max(most, row.max_wait_ns), 0);
  const tiles = el(
    "div",
    { class: "tiles" },
    tile(
      "Time spent waiting",
      formatDuration(total("wait_ns")),
      `for ${counted(rows.length, "contended lock")}`,
    ),
    tile(
      "Contentions",
      formatCount(total("contentions")),
      `${formatCount(total("contentions_sampled"))} sampled · ${formatCount(locks.lost)} lost`,
    ),
    tile("Longest wait", formatDuration(longest)),
  );
  const sampling = `Sampling (spin threshold, acquire rate, contention rate): ${locks.lock_sampling.join(", then ")}.`;
  const aside = "Condition variables, semaphores and joins: threads with nothing to do";
  return [
    lockChangesCard(model, rows),
    tiles,
    searchableCard("Contended locks", lockList(model, rows)),
    idle.length > 0 && card("Idle waits", aside, dataTable({ ...lockList(model, idle), limit: 5 })),
    locks.lock_sampling.length > 0 && el("p", { class: "footnote" }, sampling),
  ];
}
