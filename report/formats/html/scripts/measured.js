/* Locks and paths under the filter: the rows of pcreport, added up again from the parts that pass. */
/* exported filteredLocks, filteredPaths, measuredNote, pairRows */

/** The numbers of one part, in the order in which measured_json.c writes them. */
const PART_FIELDS = /** @type {const} */ (["row", "task", "start", "end"]);
const LOCK_FIELDS = /** @type {const} */ ([
  ...PART_FIELDS,
  "site",
  "kernel",
  "contentions",
  "sampled",
  "wait",
  "longest",
  "acquisitions",
  "holds",
  "held",
]);
/** After these come the number and the count of each bucket of the histogram. */
const PATH_FIELDS = /** @type {const} */ ([
  ...PART_FIELDS,
  "count",
  "discarded",
  "total_ns",
  "min_ns",
  "max_ns",
  "count_with_bytes",
  "bytes",
  "min_bytes",
  "max_bytes",
]);

/** @typedef {Record<(typeof LOCK_FIELDS)[number], number>} LockPart */
/** @typedef {(typeof PATH_FIELDS)[number]} PathField */
/** @typedef {{function: number, wait: number, contentions: number, sites: Map<number, number>}} LockCaller */
/** @typedef {LockRow & {row: number, waiters: Map<number, LockCaller>, holds: number, hold_ns: number}} FilteredLock */
/** @typedef {{profile: Profile, filter: Filter}} MeasuredSide One profile, and what narrows it. */

/**
 * Whether a part passes the filter. As in pcreport, it counts whole if its slice overlaps the range.
 * @param {PageData} data
 * @param {MeasuredSide} side
 * @returns {(part: number[]) => boolean}
 */
function partTest(data, { profile, filter }) {
  const wanted = wantedTasks(data, profile.tasks, filter);
  return ([, task, start, end]) => wanted[task] && start < filter.until && end > filter.since;
}

/**
 * @param {FilteredLock} lock
 * @param {LockPart} part
 * @param {number} id The function that waited.
 */
function addLockPart(lock, part, id) {
  const { site, contentions, wait, acquisitions } = part;
  const caller = lock.waiters.get(id) ?? {
    function: id,
    wait: 0,
    contentions: 0,
    sites: new Map(),
  };
  lock.contentions += contentions;
  lock.contentions_sampled += part.sampled;
  lock.wait_ns += wait;
  lock.max_wait_ns = Math.max(lock.max_wait_ns, part.longest);
  if (acquisitions) lock.acquisitions = (lock.acquisitions ?? 0) + acquisitions;
  lock.holds += part.holds;
  lock.hold_ns += part.held;
  caller.wait += wait;
  caller.contentions += contentions;
  caller.sites.set(site, (caller.sites.get(site) ?? 0) + wait);
  lock.waiters.set(id, caller);
}

/**
 * @param {PageData} data
 * @param {MeasuredSide} side
 * @returns {FilteredLock[]}
 */
function filteredLocks(data, { profile, filter }) {
  const { locks, lock_parts: sides, sites } = data;
  const parts = (profile === data.before ? sides?.before : sides?.after) ?? [];
  // A thread that waits for a lock is in that state, whatever its task says.
  if (!locks || (filter.state && !filter.state.split(",").includes("lock"))) return [];
  const passes = partTest(data, { profile, filter: { ...filter, state: undefined } });
  /** @type {FilteredLock[]} */
  const rows = locks.rows.map((lock, row) => ({
    ...lock,
    row,
    contentions: 0,
    contentions_sampled: 0,
    wait_ns: 0,
    max_wait_ns: 0,
    holds: 0,
    hold_ns: 0,
    acquisitions: null,
    waiters: new Map(),
  }));
  const part = /** @type {LockPart} */ ({});
  for (let at = 0; at < parts.length; at += LOCK_FIELDS.length) {
    if (!passes(parts.slice(at, at + PART_FIELDS.length))) continue;
    LOCK_FIELDS.forEach((field, i) => (part[field] = parts[at + i]));
    if (isWantedMode(filter, part.kernel))
      addLockPart(rows[part.row], part, sites.function[part.site]);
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
 * The same estimate as path_percentile in lib/store/path_figures.c. A test checks that they agree.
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
  /** @type {(part: number[], field: PathField) => number} */
  const read = (part, field) => part[PATH_FIELDS.indexOf(field)];
  /** @param {PathField} field */
  const total = (field) => sumOf(parts.map((part) => read(part, field)));
  /**
   * @param {(a: number, b: number) => number} pick
   * @param {PathField} field
   * @param {PathField} count A part in which this is 0 has no such extreme.
   */
  const extreme = (pick, field, count) => {
    const values = parts.filter((part) => read(part, count)).map((part) => read(part, field));
    return values.length ? values.reduce((a, b) => pick(a, b)) : null;
  };
  /** @type {number[]} */
  const histogram = [];
  for (const part of parts)
    for (let at = PATH_FIELDS.length; at < part.length; at += 2)
      histogram[part[at]] = (histogram[part[at]] ?? 0) + part[at + 1];
  const sums = {
    ...row,
    count: total("count"),
    discarded: total("discarded"),
    total_ns: total("total_ns"),
    min_ns: extreme(Math.min, "min_ns", "count"),
    max_ns: extreme(Math.max, "max_ns", "count"),
    count_with_bytes: total("count_with_bytes"),
    bytes: total("bytes"),
    min_bytes: extreme(Math.min, "min_bytes", "count_with_bytes"),
    max_bytes: extreme(Math.max, "max_bytes", "count_with_bytes"),
  };
  return {
    ...sums,
    median_ns: pathPercentile(sums, histogram, 0.5),
    p99_ns: pathPercentile(sums, histogram, 0.99),
  };
}

/**
 * @param {PageData} data
 * @param {MeasuredSide} side
 * @returns {(PathRow & {row: number})[]}
 */
function filteredPaths(data, side) {
  const { paths, path_parts: sides } = data;
  const parts = (side.profile === data.before ? sides?.before : sides?.after) ?? [];
  /** @type {Map<number, number[][]>} */
  const byRow = new Map();
  for (const part of parts.filter(partTest(data, side))) addToGroup(byRow, part[0], part);
  return (paths?.rows ?? []).flatMap((path, row) => {
    const own = byRow.get(row);
    return own ? { ...sumPathParts(path, own), row } : [];
  });
}

/**
 * Pairs the rows that either side has.
 * @template {{row: number}} T
 * @param {T[]} before
 * @param {T[]} after
 */
function pairRows(before, after) {
  const [old, now] = [before, after].map((rows) => new Map(rows.map((each) => [each.row, each])));
  return [...new Map([...old, ...now]).values()].map((either) => ({
    either,
    before: old.get(either.row),
    after: now.get(either.row),
  }));
}

/** @param {Model} model */
function measuredNote({ weights: { filter } }) {
  const text =
    "Locks and paths are kept in steps of a second or more. Each step that overlaps the range counts whole.";
  return hasRange(filter) && el("p", { class: "footnote" }, text);
}
