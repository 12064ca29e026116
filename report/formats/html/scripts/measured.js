/* Locks and paths under the filter: the rows of pcreport, added up again from the parts that pass. */
/* exported filteredLocks, filteredPaths, measuredNote */

const LOCK_PART_WIDTH = 13;

/** @typedef {{function: number, wait: number, contentions: number, sites: Map<number, number>}} LockCaller */
/** @typedef {LockRow & {waiters: Map<number, LockCaller>, holds: number, hold_ns: number}} FilteredLock */

/**
 * As in pcreport, a part counts whole if its slice overlaps the range.
 * @param {Model} model
 * @param {Filter} filter
 * @returns {(task: number, start: number, end: number) => boolean}
 */
function partTest({ data }, filter) {
  const wanted = wantedTasks(data, data.profile.tasks, filter);
  return (task, start, end) => wanted[task] && start < filter.until && end > filter.since;
}

/**
 * @param {FilteredLock} lock
 * @param {number[]} part
 * @param {number} id The function that waited.
 */
function addLockPart(lock, part, id) {
  const [site, , contentions, sampled, wait, longest, acquisitions, holds, held] = part.slice(4);
  const caller = lock.waiters.get(id) ?? {
    function: id,
    wait: 0,
    contentions: 0,
    sites: new Map(),
  };
  lock.contentions += contentions;
  lock.contentions_sampled += sampled;
  lock.wait_ns += wait;
  lock.max_wait_ns = Math.max(lock.max_wait_ns, longest);
  if (acquisitions) lock.acquisitions = (lock.acquisitions ?? 0) + acquisitions;
  lock.holds += holds;
  lock.hold_ns += held;
  caller.wait += wait;
  caller.contentions += contentions;
  caller.sites.set(site, (caller.sites.get(site) ?? 0) + wait);
  lock.waiters.set(id, caller);
}

/**
 * @param {Model} model
 * @returns {FilteredLock[]}
 */
function filteredLocks(model) {
  const { locks, lock_parts: parts = [], sites } = model.data;
  const { filter } = model.weights;
  if (!locks || (filter.state && !filter.state.split(",").includes("lock"))) return [];
  const passes = partTest(model, { ...filter, state: undefined });
  const zeroes = {
    contentions: 0,
    contentions_sampled: 0,
    wait_ns: 0,
    max_wait_ns: 0,
    holds: 0,
    hold_ns: 0,
  };
  /** @type {FilteredLock[]} */
  const rows = locks.rows.map((row) => ({
    ...row,
    ...zeroes,
    acquisitions: null,
    waiters: new Map(),
  }));
  for (let at = 0; at < parts.length; at += LOCK_PART_WIDTH) {
    const part = parts.slice(at, at + LOCK_PART_WIDTH);
    const [row, task, start, end, site, kernel] = part;
    if (passes(task, start, end) && isWantedMode(filter, kernel))
      addLockPart(rows[row], part, sites.function[site]);
  }
  return rows
    .filter(({ waiters }) => waiters.size)
    .map((row) => ({
      ...row,
      mean_wait_ns: row.contentions ? row.wait_ns / row.contentions : null,
      mean_hold_ns: row.holds ? row.hold_ns / row.holds : null,
      collision_percent:
        row.collision_percent !== null && row.acquisitions
          ? (100 * row.contentions) / row.acquisitions
          : null,
    }));
}

/**
 * As path_percentile in lib/store/path_figures.c, to which a test holds it.
 * @param {PathRow} row
 * @param {number[]} histogram
 * @param {number} share
 */
function pathPercentile({ count, min_ns: least, max_ns: most }, histogram, share) {
  const startOf = (/** @type {number} */ bucket) =>
    bucket < 8 ? bucket : (8 + (bucket % 8)) * 2 ** (Math.floor(bucket / 8) - 1);
  let rank = Math.ceil(share * count);
  for (let bucket = 0; bucket < histogram.length && Math.ceil(share * count) < count; bucket++) {
    const inside = histogram[bucket] ?? 0;
    if (inside && rank <= inside) {
      const high = Math.min(startOf(bucket + 1) - 1, most ?? 0);
      const low = Math.min(Math.max(startOf(bucket), least ?? 0), high);
      return low + Math.floor(((high - low) * (rank - 0.5)) / inside);
    }
    rank -= inside;
  }
  return most;
}

/**
 * @param {PathRow} row
 * @param {number[][]} parts
 * @returns {PathRow}
 */
function sumPathParts(row, parts) {
  const total = (/** @type {number} */ field) => sumOf(parts.map((part) => part[field]));
  /** @type {(pick: (a: number, b: number) => number, field: number, count: number) => number | null} */
  const extreme = (pick, field, count) => {
    const values = parts.filter((part) => part[count]).map((part) => part[field]);
    return values.length ? values.reduce((a, b) => pick(a, b)) : null;
  };
  /** @type {number[]} */
  const histogram = [];
  for (const part of parts)
    for (let at = 13; at < part.length; at += 2)
      histogram[part[at]] = (histogram[part[at]] ?? 0) + part[at + 1];
  const sums = {
    ...row,
    count: total(4),
    discarded: total(5),
    total_ns: total(6),
    min_ns: extreme(Math.min, 7, 4),
    max_ns: extreme(Math.max, 8, 4),
    count_with_bytes: total(9),
    bytes: total(10),
    min_bytes: extreme(Math.min, 11, 9),
    max_bytes: extreme(Math.max, 12, 9),
  };
  return {
    ...sums,
    median_ns: pathPercentile(sums, histogram, 0.5),
    p99_ns: pathPercentile(sums, histogram, 0.99),
  };
}

/** @param {Model} model */
function filteredPaths(model) {
  const { paths, path_parts: parts = [] } = model.data;
  const passes = partTest(model, model.weights.filter);
  /** @type {number[][][]} */
  const byRow = (paths?.rows ?? []).map(() => []);
  for (const part of parts) if (passes(part[1], part[2], part[3])) byRow[part[0]].push(part);
  return (paths?.rows ?? []).flatMap((row, i) =>
    byRow[i].length ? sumPathParts(row, byRow[i]) : [],
  );
}

/** @param {Model} model */
function measuredNote({ weights: { filter } }) {
  const text =
    "Locks and paths are kept in steps of a second or more. Each step that overlaps the range counts whole.";
  return hasRange(filter) && el("p", { class: "footnote" }, text);
}
