/* Numbers and times as people read them, and a few helpers for lists of them. */
/* exported addToGroup, baseName, capitalised, counted, formatBytes, formatCount, formatDate, formatDuration,
   formatPercent, shareOf, sumOf */

/** @param {number} count */
function formatCount(count) {
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");
}

/**
 * @param {number} count
 * @param {string} one
 * @param {string} [many]
 */
function counted(count, one, many = `${one}s`) {
  return `${formatCount(count)} ${Math.round(count) === 1 ? one : many}`;
}

/** @param {ArrayLike<number> & Iterable<number>} numbers */
function sumOf(numbers) {
  let sum = 0;
  for (const number of numbers) sum += number;
  return sum;
}

/**
 * @template Key, T
 * @param {Map<Key, T[]>} groups
 * @param {Key} key
 * @param {T} item
 */
function addToGroup(groups, key, item) {
  const group = groups.get(key);
  if (group) group.push(item);
  else groups.set(key, [item]);
}

/**
 * @param {number} part
 * @param {number} whole
 */
function shareOf(part, whole) {
  return whole > 0 ? part / whole : 0;
}

/**
 * Never rounds to nothing or to everything.
 * @param {number} fraction
 */
function formatPercent(fraction) {
  if (fraction === 0) return "0%";
  if (Math.abs(fraction - 1) < 1e-12) return "100%";
  if (fraction < 0.0005) return "<0.1%";
  if (fraction >= 0.9995 && fraction < 1) return ">99.9%";
  return `${(100 * fraction).toFixed(1)}%`;
}

/** @param {string} text */
function capitalised(text) {
  return text === "io" ? "I/O" : text[0].toUpperCase() + text.slice(1);
}

/**
 * @param {number} value
 * @param {[size: number, unit: string][]} units Largest first.
 */
function formatInUnits(value, units) {
  const [size, unit] = units.find(([least]) => value >= least) ?? units[units.length - 1];
  const scaled = value / size;
  return `${scaled >= 100 ? formatCount(scaled) : Number(scaled.toPrecision(3))} ${unit}`;
}

/** @param {number} nanoseconds */
function formatDuration(nanoseconds) {
  if (nanoseconds >= 7200e9) return formatInUnits(nanoseconds, [[3600e9, "h"]]);
  if (nanoseconds >= 120e9) return formatInUnits(nanoseconds, [[60e9, "min"]]);
  return formatInUnits(nanoseconds, [
    [1e9, "s"],
    [1e6, "ms"],
    [1e3, "µs"],
    [1, "ns"],
  ]);
}

/** @param {number} bytes */
function formatBytes(bytes) {
  return formatInUnits(bytes, [
    [1e12, "TB"],
    [1e9, "GB"],
    [1e6, "MB"],
    [1e3, "kB"],
    [1, "B"],
  ]);
}

/**
 * In UTC, so that everyone who opens the page reads the same time.
 * @param {number} seconds
 */
function formatDate(seconds) {
  return `${new Date(seconds * 1000).toISOString().slice(0, 19).replace("T", " ")} UTC`;
}

/** @param {string} path */
function baseName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}
