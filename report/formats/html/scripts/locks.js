/* Contended locks and their callers, from what pcreport --locks --format=json prints. */
/* exported locksView */

/**
 * @typedef {object} LockReport
 * @property {LockRow[]} rows
 * @property {string[]} lock_sampling
 * @property {number} lost
 * @property {number} duration_ns For how long locks were watched.
 * @property {number} [before_duration_ns]
 */

/**
 * @typedef {object} LockRow A null figure was not measured.
 * @property {string} lock
 * @property {string} type
 * @property {string | null} app Null for a lock of the kernel's.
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
 * pcreport's verdicts or, under a filter, the figures alone.
 * @param {Comparison} comparison
 * @param {LockReport} locks
 * @returns {MeasuredChange[]}
 */
function lockChanges({ model: { data }, before, after, filter, basis }, locks) {
  if (!isNarrowed(filter)) {
    const judged = /** @type {(LockRow & Change)[]} */ (locks.rows.filter(({ idle }) => !idle));
    return judged.map((row) => ({
      ...row,
      name: row.lock,
      counts: [row.before_contentions ?? 0, row.contentions],
    }));
  }
  /** @type {(side: ComparedSide, watched: number | undefined) => number} */
  const divisor = (side, watched) =>
    basis === "total"
      ? side.repeats || 1
      : Math.min(
          side.seconds(() => "whole"),
          (watched || Infinity) / 1e9,
        );
  const divisors = [divisor(before, locks.before_duration_ns), divisor(after, locks.duration_ns)];
  return pairRows(filteredLocks(data, before), filteredLocks(data, after))
    .filter(({ either }) => !either.idle)
    .map(({ either, before: old, after: now }) => ({
      ...unjudgedChange(
        shareOf(old?.wait_ns ?? 0, divisors[0]),
        shareOf(now?.wait_ns ?? 0, divisors[1]),
      ),
      name: either.lock,
      counts: [old?.contentions ?? 0, now?.contentions ?? 0],
    }));
}

/**
 * @param {Model} model
 * @param {LockReport} locks
 */
function comparedLocks(model, locks) {
  const comparison = model.data.lock_parts?.before && Comparison.of(model);
  if (!comparison) return [];
  const title = `Change in the wait per ${comparison.basis === "total" ? "run" : "second"}`;
  return [
    comparisonNotes(comparison, "--locks", !isNarrowed(comparison.filter)),
    measuredChangesCard(title, "Lock", "Waits", lockChanges(comparison, locks)),
  ];
}

/** @param {Model} model */
function locksView(model) {
  const { locks } = model.data;
  if (!locks) return [];
  const all = filteredLocks(model.data, {
    profile: model.data.profile,
    filter: model.weights.filter,
  });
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
  const aside = "Condition variables and joins: threads with nothing to do";
  return [
    ...comparedLocks(model, locks),
    measuredNote(model),
    tiles,
    searchableCard("Contended locks", lockList(model, rows)),
    idle.length > 0 && card("Idle waits", aside, dataTable({ ...lockList(model, idle), limit: 5 })),
    locks.lock_sampling.length > 0 && el("p", { class: "footnote" }, sampling),
  ];
}
