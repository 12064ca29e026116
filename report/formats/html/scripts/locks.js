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
 */

const FIRST_LOCK_CALLERS = 8;

/** @type {Set<string>} The locks whose callers the reader has asked to see all of. */
const unfoldedLocks = new Set();

/** @param {LockRow} lock */
function lockColour({ app, idle }) {
  if (idle) return "steady";
  return app ? "user" : "kernel";
}

/**
 * A caller, and the lines at which it waited, the longest wait first.
 * @param {Model} model
 * @param {LockCaller} caller
 */
function lockCallerName(model, caller) {
  const { file, line } = model.data.sites;
  const lines = [...caller.sites]
    .filter(([site]) => line[site])
    .sort((a, b) => b[1] - a[1])
    .map(([site]) => lineLink(model, file[site], line[site]));
  return el("span", { class: "waiter" }, functionLink(model, caller.function), ...lines);
}

/**
 * During a search, the callers that match come first.
 * @param {Model} model
 * @param {FilteredLock} lock
 * @param {number} whole The wait for all locks.
 * @param {string[]} words
 */
function lockCallers(model, lock, whole, words) {
  /** @param {LockCaller} caller */
  const matches = (caller) =>
    Number(
      words.some((word) => holdsEveryWord(functionSearchText(model, caller.function), [word])),
    );
  const callers = [...lock.waiters.values()].sort(
    (a, b) => matches(b) - matches(a) || b.wait - a.wait,
  );
  /** @param {LockCaller} caller */
  const item = (caller) => {
    const figure = `${formatDuration(caller.wait)} in ${counted(caller.contentions, "wait")}`;
    return nestedItem(
      shareOf(caller.wait, whole),
      `${lockColour(lock)} soft`,
      lockCallerName(model, caller),
      figure,
    );
  };
  const list = el(
    "ul",
    { class: "nested whole" },
    ...callers.slice(0, FIRST_LOCK_CALLERS).map(item),
  );
  const rest = callers.slice(FIRST_LOCK_CALLERS);
  const more = el("button", { class: "more" }, `Show ${counted(rest.length, "more caller")}`);
  const unfold = () => {
    unfoldedLocks.add(lock.lock);
    for (const caller of rest) list.append(item(caller));
    more.remove();
  };
  const element = el("div", {}, list, rest.length > 0 && more);
  more.addEventListener("click", unfold);
  if (unfoldedLocks.has(lock.lock)) unfold();
  return element;
}

/**
 * @param {Model} model
 * @param {FilteredLock[]} rows
 * @returns {Omit<TableSpec<FilteredLock>, "limit">}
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
  /** @type {Column<FilteredLock>[]} */
  const columns = [
    shareColumn("Share of wait", (row) => row.wait_ns, wait, lockColour),
    {
      ...textColumn("Lock", name, (row) => el("span", { class: "code wrapped" }, name(row))),
      searched: (row) =>
        [name(row), ...[...row.waiters.keys()].map((id) => functionSearchText(model, id))].join(
          "\n",
        ),
    },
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
  return {
    columns,
    rows,
    sort: "Share of wait",
    below: (row, words) => lockCallers(model, row, wait, words),
  };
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
      ({ lock }) => el("span", { class: "code wrapped" }, lock),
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
  const all = filteredLocks(model);
  const rows = all.filter(({ idle }) => !idle);
  const idle = all.filter((row) => row.idle);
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
    unfilteredNote(model),
    lockChangesCard(
      model,
      locks.rows.filter((row) => !row.idle),
    ),
    measuredNote(model),
    tiles,
    searchableCard("Contended locks", lockList(model, rows)),
    idle.length > 0 && card("Idle waits", aside, dataTable({ ...lockList(model, idle), limit: 5 })),
    locks.lock_sampling.length > 0 && el("p", { class: "footnote" }, sampling),
  ];
}
