/* The one filter that every view obeys. Its terms mean what they mean to pcreport. */
/* exported filterOf, WHOLE_TIME, isNarrowed, isWantedMode, TASK_STATES, wantedCounts, wantedTasks */

const TASK_STATES = ["running", "runnable", "io", "lock", "sleeping"];
const LONGEST_KERNEL_NAME = 15;
const WHOLE_TIME = { since: -Infinity, until: Infinity };
const TASK_TERMS = /** @type {const} */ ([
  "app",
  "program",
  "pid",
  "tid",
  "thread",
  "command",
  "state",
]);

/**
 * @typedef {object} Filter
 * @property {number} event
 * @property {boolean} inlined Whether inlined functions stand apart from their hosts.
 * @property {boolean} idle Whether the time of idle threads counts.
 * @property {number} since In milliseconds from the start; either may be infinite.
 * @property {number} until
 * @property {string} [app]
 * @property {string} [program]
 * @property {string} [pid]
 * @property {string} [tid]
 * @property {string} [thread]
 * @property {string} [command]
 * @property {string} [state]
 * @property {string} [mode]
 */

/**
 * A distinct name for each event.
 * @param {PageData} data
 */
function eventKeys(data) {
  const names = data.profile.events.map(({ name }) => name);
  return names.map((name, i) => (names.indexOf(name) === i ? name : `${name} (${i + 1})`));
}

/**
 * @param {string | undefined} text Seconds, as 1.25 or as +1.25s, or 1250ms.
 * @param {number} unset
 */
function parseOffset(text, unset) {
  const [, number, unit] = /^[+\s]*(\d+\.?\d*|\.\d+)\s*(ms|s)?\s*$/i.exec(text ?? "") ?? [];
  return number ? Math.round(Number(number) * (unit?.length === 2 ? 1 : 1000)) : unset;
}

/**
 * @param {PageData} data
 * @param {Route} route
 * @returns {Filter}
 */
function filterOf(data, route) {
  const step = timeStep(data);
  return {
    ...Object.fromEntries(TASK_TERMS.map((term) => [term, route[term]])),
    mode: route.mode,
    event: Math.max(eventKeys(data).indexOf(route.event ?? ""), 0),
    inlined: route.inlined !== "no",
    // As in pcreport, naming a thread brings back its idle time.
    idle: route.idle === "yes" || Boolean(route.thread || route.tid),
    since: Math.floor(parseOffset(route.since, -Infinity) / step) * step,
    until: Math.ceil(parseOffset(route.until, Infinity) / step) * step,
  };
}

/** @param {{since: number, until: number}} range */
function hasRange({ since, until }) {
  return Number.isFinite(since) || Number.isFinite(until);
}

/**
 * Whether the filter gives other samples of its event than the page opens with.
 * @param {Filter} filter
 */
function isNarrowed(filter) {
  return (
    hasRange(filter) ||
    filter.idle ||
    Boolean(filter.mode) ||
    TASK_TERMS.some((term) => filter[term])
  );
}

/** @param {string} glob */
function globExpression(glob) {
  const source = glob.replace(/\\(.)|\[([!^]?)(.[^\]]*)\]|[^]/gu, (token, quoted, not, set) => {
    if (set) return `[${not && "^"}${set.replace(/[\\\]]/g, "\\$&")}]`;
    if (token === "*" || token === "?") return token === "*" ? ".*" : ".";
    return (quoted ?? token).replace(/[$()*+.?[\\\]^{|}]/, "\\$&");
  });
  try {
    return new RegExp(`^${source}$`, "su");
  } catch {
    // A range that runs backwards matches nothing.
    return undefined;
  }
}

/**
 * Which of the names a list of globs accepts. The kernel cuts a long name short, so such a name
 * also matches any text that begins with it.
 * @param {string[]} names
 * @param {string} list
 */
function matchingNames(names, list) {
  const patterns = [list, ...list.split(",")].map((text) => ({ text, glob: globExpression(text) }));
  return names.map((name) =>
    patterns.some(
      ({ text, glob }) =>
        text === name ||
        glob?.test(name) ||
        (name.length === LONGEST_KERNEL_NAME && text.startsWith(name)),
    ),
  );
}

/**
 * @param {PageData} data
 * @param {Tasks} tasks
 * @param {Filter} filter
 */
function wantedTasks({ images, names }, tasks, { app, program, pid, tid, thread, command, state }) {
  const [threads, commands] = [thread, command].map((list) =>
    list ? matchingNames(names, list) : undefined,
  );
  const [pids, tids, states] = [pid, tid, state].map((list) =>
    list ? list.split(",") : undefined,
  );
  return tasks.pid.map(
    (_, i) =>
      (!app || images[tasks.app[i]]?.path === app) &&
      (!program || images[tasks.program[i]]?.path === program) &&
      (!pids || pids.includes(String(tasks.pid[i]))) &&
      (!tids || tids.includes(String(tasks.tid[i]))) &&
      (!states || states.includes(TASK_STATES[tasks.state[i]])) &&
      (!threads || threads[tasks.thread[i]]) &&
      (!commands || commands[tasks.command[i]]),
  );
}

/**
 * @param {Filter} filter
 * @param {number} kernel
 */
function isWantedMode({ mode }, kernel) {
  return mode !== (kernel ? "user" : "kernel");
}

/**
 * The rows of a profile's counts that pass every term but the time.
 * @param {PageData} data
 * @param {Profile} profile
 * @param {Filter} filter
 */
function wantedCounts(data, { counts, tasks }, filter) {
  const wanted = wantedTasks(data, tasks, filter);
  const rows = [];
  for (let row = 0; row < counts.node.length; row++) {
    if (counts.event[row] !== filter.event || !wanted[counts.task[row]]) continue;
    if ((filter.idle || !counts.idle[row]) && isWantedMode(filter, counts.kernel[row]))
      rows.push(row);
  }
  return rows;
}
