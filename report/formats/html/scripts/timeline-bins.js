/* The samples that pass the filter, whatever its range, summed by lane and by column of time. */
/* exported timelineBins */

const TIMELINE_COLUMNS = 240;
const MOST_LANES = 12;

/** @typedef {{start: number, end: number}} Extent In milliseconds. */
/** @typedef {{name: string, route?: Route, parts: Float64Array[]}} Lane */

/**
 * @typedef {object} Bins
 * @property {Extent} extent
 * @property {number} width Of a column, in milliseconds.
 * @property {string[]} kinds What a lane's parts are: states, or else modes.
 * @property {Lane[]} lanes The busiest first.
 * @property {Float64Array[]} total
 */

/**
 * Adds each moment to the series that its count belongs to.
 * @param {Times} times
 * @param {(Float64Array | undefined)[]} seriesOf By count.
 * @param {Extent} extent
 * @param {number} width
 */
function fillColumns(times, seriesOf, { start, end }, width) {
  const { count, weight } = times.data.instants;
  for (let i = times.indexAt(start), last = times.indexAt(end); i < last; i++) {
    const series = seriesOf[count[i]];
    if (series) series[Math.floor((times.time[i] - start) / width)] += weight[i];
  }
  times.eachSpan(start, end, (from, to, row, all) => {
    const series = seriesOf[row];
    for (let at = Math.max(from, start); series && at < Math.min(to, end);) {
      const column = Math.floor((at - start) / width);
      const next = Math.min(to, end, start + (column + 1) * width);
      series[column] += (all * (next - at)) / (to - from);
      at = next;
    }
  });
}

/**
 * @param {Model} model
 * @param {Filter} filter With no range, so that the lanes keep their places during a selection.
 * @param {string} by
 * @param {Extent} extent
 * @returns {Bins}
 */
function sumBins(model, filter, by, extent) {
  const { profile, times } = model.data;
  const { counts, tasks } = profile;
  const weights = new Weights(model, profile, filter);
  const byState = isWallClock(weights.event);
  const kinds = byState ? TASK_STATES : ["user", "kernel"];
  const length = extent.end - extent.start;
  const width = Math.ceil(length / TIMELINE_COLUMNS / times.step) * times.step;
  const emptyParts = () => kinds.map(() => new Float64Array(Math.ceil(length / width)));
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
  const seriesOf = new Array(counts.node.length).fill(undefined);
  for (const row of weights.rows) {
    const task = counts.task[row];
    seriesOf[row] = lanes[laneOfTask[task]].parts[byState ? tasks.state[task] : counts.kernel[row]];
  }
  fillColumns(model.times, seriesOf, extent, width);
  const total = emptyParts();
  for (const { parts } of lanes)
    parts.forEach((series, kind) => series.forEach((value, i) => (total[kind][i] += value)));
  return { extent, width, kinds, lanes, total };
}

/** @type {{key: string, bins: Bins} | undefined} */
let latestBins;

/**
 * A new selection changes none of the arguments, and so costs nothing here.
 * @param {Model} model
 * @param {string} by
 * @param {Extent} extent
 */
function timelineBins(model, by, extent) {
  const filter = { ...model.weights.filter, since: -Infinity, until: Infinity, inlined: true };
  const key = JSON.stringify([filter, by, extent]);
  if (latestBins?.key !== key) latestBins = { key, bins: sumBins(model, filter, by, extent) };
  return latestBins.bins;
}
