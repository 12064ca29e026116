/* The samples that pass the filter, whatever its range, summed by lane and by column of time. */
/* exported timelineBins */

const TIMELINE_COLUMNS = 240;
const MOST_LANES = 12;
/** Only the busiest threads are held to their capacity, since each takes a kilobyte. */
const MOST_LIMITED_THREADS = 5000;

/** @typedef {{start: number, end: number}} Extent In milliseconds. */
/** @typedef {{name: string, route?: Route, parts: Float64Array[]}} Lane */

/**
 * @typedef {object} Bins
 * @property {Extent} extent
 * @property {number} width Of a column, in milliseconds.
 * @property {number} capacity The weight that one thread can have in one column. It is infinite
 *   unless the event is a clock.
 * @property {string[]} kinds What a lane's parts are: states, or else modes.
 * @property {Lane[]} lanes The busiest first.
 * @property {Float64Array[]} total
 */

/**
 * @typedef {object} Destination Where the moments of one count are added up.
 * @property {Float64Array} series
 * @property {Float32Array} [room] What is left of its thread's capacity in each column, if the
 *   event is a clock and the thread is known.
 */

/**
 * Adds a weight to a column. A clock's sample stands for the time that led up to it, which may be
 * longer than a column, and times are rounded. So whatever would make a thread more than fully busy
 * goes to the columns before, and is not drawn if those are full too.
 * @param {Destination} destination
 * @param {number} column
 * @param {number} weight
 * @param {number} capacity
 */
function pour({ series, room }, column, weight, capacity) {
  if (!room) {
    series[column] += weight;
    return;
  }
  const earliest = Math.max(0, column - Math.ceil(weight / capacity) - 1);
  for (let at = column, left = weight; left > 0 && at >= earliest; at--) {
    const part = Math.min(left, room[at]);
    series[at] += part;
    room[at] -= part;
    left -= part;
  }
}

/**
 * @param {Times} times
 * @param {(Destination | undefined)[]} destinations By count.
 * @param {Pick<Bins, "extent" | "width" | "capacity">} bins
 */
function fillColumns(times, destinations, { extent: { start, end }, width, capacity }) {
  const { count, weight } = times.data.instants;
  for (let i = times.indexAt(start), last = times.indexAt(end); i < last; i++) {
    const destination = destinations[count[i]];
    if (destination)
      pour(destination, Math.floor((times.time[i] - start) / width), weight[i], capacity);
  }
  times.eachSpan(start, end, (from, to, row, all) => {
    const destination = destinations[row];
    for (let at = Math.max(from, start); destination && at < Math.min(to, end);) {
      const column = Math.floor((at - start) / width);
      const next = Math.min(to, end, start + (column + 1) * width);
      pour(destination, column, (all * (next - at)) / (to - from), capacity);
      at = next;
    }
  });
}

/**
 * The room of each task's thread. Tasks of one thread, such as its states, share theirs.
 * @param {Model} model
 * @param {Weights} weights
 * @param {number} columns
 * @param {number} capacity
 */
function threadRooms(model, weights, columns, capacity) {
  /** @type {Float32Array[]} */
  const rooms = [];
  if (!Number.isFinite(capacity)) return rooms;
  for (const { id, tasks } of ownerRows(model, weights, "tid").slice(0, MOST_LIMITED_THREADS)) {
    if (id === undefined) continue;
    const room = new Float32Array(columns).fill(capacity);
    for (const task of tasks) rooms[task] = room;
  }
  return rooms;
}

/**
 * @param {Model} model
 * @param {Filter} filter With no range, so that the lanes keep their places during a selection.
 * @param {string} by
 * @param {Extent} extent
 * @returns {Bins}
 */
function sumBins(model, filter, by, extent) {
  const { profile } = model.data;
  const { counts, tasks, times } = profile;
  const weights = new Weights(model, profile, filter);
  const byState = isWallClock(weights.event);
  const kinds = byState ? TASK_STATES : ["user", "kernel"];
  const length = extent.end - extent.start;
  const width = Math.ceil(length / TIMELINE_COLUMNS / times.step) * times.step;
  const columns = Math.ceil(length / width);
  const capacity = isClock(weights.event)
    ? (width * 1e6) / (weights.scale * weights.period)
    : Infinity;
  const emptyParts = () => kinds.map(() => new Float64Array(columns));
  const owners = ownerRows(model, weights, by);
  /** @type {Lane[]} */
  const lanes = owners
    .slice(0, MOST_LANES)
    .map(({ label, route }) => ({ name: label, route, parts: emptyParts() }));
  if (owners.length > MOST_LANES)
    lanes.push({ name: counted(owners.length - MOST_LANES, "other"), parts: emptyParts() });
  const laneOfTask = new Int32Array(tasks.pid.length);
  owners.forEach((owner, i) =>
    owner.tasks.forEach((task) => (laneOfTask[task] = Math.min(i, MOST_LANES))),
  );
  const rooms = threadRooms(model, weights, columns, capacity);
  const destinations = new Array(counts.node.length).fill(undefined);
  for (const row of weights.rows) {
    const task = counts.task[row];
    const kind = byState ? tasks.state[task] : counts.kernel[row];
    destinations[row] = { series: lanes[laneOfTask[task]].parts[kind], room: rooms[task] };
  }
  fillColumns(model.timesOf(profile), destinations, { extent, width, capacity });
  const total = emptyParts();
  for (const { parts } of lanes)
    parts.forEach((series, kind) => series.forEach((value, i) => (total[kind][i] += value)));
  return { extent, width, capacity, kinds, lanes, total };
}

/** @type {{key: string, bins: Bins} | undefined} */
let latestBins;

/**
 * The bins do not depend on the selected range, so the latest are kept for the next selection.
 * @param {Model} model
 * @param {string} by
 * @param {Extent} extent
 */
function timelineBins(model, by, extent) {
  const filter = { ...model.weights.filter, ...WHOLE_TIME, inlined: true };
  const key = JSON.stringify([filter, by, extent]);
  if (latestBins?.key !== key) latestBins = { key, bins: sumBins(model, filter, by, extent) };
  return latestBins.bins;
}
