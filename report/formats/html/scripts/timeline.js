/* The timeline: load over time, and a lane for each thread. */
/* exported timelineCard */

/**
 * Round times for the ticks of the axis.
 * @param {Extent} extent
 * @param {number} most How many steps there may be.
 */
function roundSteps({ start, end }, most) {
  const unit = 10 ** Math.floor(Math.log10((end - start) / most));
  const step = Math.max(
    1,
    unit * ([1, 2, 5].find((size) => unit * size * most >= end - start) ?? 10),
  );
  const first = Math.ceil(start / step);
  return Array.from({ length: Math.floor(end / step) - first + 1 }, (_, i) => (first + i) * step);
}

/** @param {Float64Array[]} parts */
function peakOf(parts) {
  return parts[0].reduce(
    (peak, _, i) => Math.max(peak, sumOf(parts.map((series) => series[i]))),
    0,
  );
}

/**
 * Draws the parts on top of one another. A column is one pixel wide until the canvas is stretched.
 * @param {Bins} bins
 * @param {Float64Array[]} parts
 * @param {number} peak
 * @param {number} height
 */
function stackedColumns({ kinds, extent, width }, parts, peak, height) {
  const stretch = (100 * parts[0].length * width) / (extent.end - extent.start);
  const canvas = el("canvas", { width: parts[0].length, height, style: `width:${stretch}%` });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const theme = getComputedStyle(document.documentElement);
  const filled = new Float64Array(parts[0].length);
  parts.forEach((series, kind) => {
    context.fillStyle = theme.getPropertyValue(`--${kinds[kind]}`);
    series.forEach((value, i) => {
      if (!value) return;
      const size = Math.max((height * value) / peak, filled[i] ? 0 : 1);
      filled[i] += size;
      context.fillRect(i, height - filled[i], 1, size);
    });
  });
  return el("div", { class: "columns" }, canvas);
}

/**
 * The weight at the top of the plot. Samples can bunch into a short column as if there were more
 * CPUs than the machines have, so the plot ends at what they have.
 * @param {Model} model
 * @param {Bins} bins
 */
function plotTop({ data, weights: { event } }, { total, capacity }) {
  const hosts = new Map(data.profile.runs.map(({ host, cpus }) => [host, cpus || Infinity]));
  const cpus = isWallClock(event) ? Infinity : sumOf([...hosts.values()]);
  return Math.min(peakOf(total), cpus * capacity);
}

/**
 * What the top of the plot stands for: CPUs or threads if the event is a clock, and else a rate.
 * @param {Model} model
 * @param {Bins} bins
 */
function topLabel(model, bins) {
  const { event, scale } = model.weights;
  const top = plotTop(model, bins);
  if (!isClock(event)) return `${formatCount((1000 * top * scale) / bins.width)} samples/s`;
  const exact = top / bins.capacity;
  const busy = exact < 10 ? Number(exact.toPrecision(2)) : Math.round(exact);
  return `${busy} ${isWallClock(event) ? "thread" : "CPU"}${busy === 1 ? "" : "s"}`;
}

/**
 * Where there is no room, the name is cut and the id after it is kept.
 * @param {string} name
 */
function laneLabel(name) {
  const id = /\/\d+$/.exec(name);
  return id ? splitLabel(name.slice(0, id.index), id[0]) : name;
}

/** @param {Bins} bins */
function laneRows(bins) {
  const peak = Math.max(...bins.lanes.map(({ parts }) => peakOf(parts)));
  return bins.lanes.flatMap(({ name, route, parts }) => [
    el(
      route ? "a" : "span",
      { class: "lane", href: route && routeWith(route), title: name },
      laneLabel(name),
    ),
    // Every thread has a state at all times, so a lane of states fills its height.
    stackedColumns(bins, parts, bins.kinds === TASK_STATES ? peakOf(parts) : peak, 18),
  ]);
}

/** @param {Model} model */
function coarsenessNote(model) {
  const slice = model.timesOf(model.data.profile).longestCutSlice(model.weights.filter);
  const step = timeStep(model.data);
  const sentences = [
    step > 1 &&
      `This profile is large, so the page keeps time in steps of ${formatDuration(step * 1e6)}. ` +
        "For finer ones, write it with since: and until:.",
    slice > 0 &&
      `Some of this data is kept in steps of up to ${formatDuration(slice * 1e6)}, which count whole.`,
  ].filter(Boolean);
  return sentences.length > 0 && el("p", { class: "note" }, sentences.join(" "));
}

/**
 * @param {Model} model
 * @param {string} [by] What has lanes, if anything does.
 */
function timelineCard(model, by) {
  const extent = shownExtent(model.data.profile.times);
  if (extent.end <= extent.start || !model.data.profile.counts.node.length) return null;
  const bins = timelineBins(model, by ?? "thread", extent);
  const ticks = roundSteps(extent, innerWidth < 640 ? 4 : 10).map((time) =>
    el("span", { style: `left:${percentAcross(extent, time)}%` }, `${secondsText(time)} s`),
  );
  const plot = el(
    "div",
    { class: "timeline" },
    el("span", { class: "peak", title: "The top of the plot" }, topLabel(model, bins)),
    stackedColumns(bins, bins.total, plotTop(model, bins), by ? 64 : 32),
    ...(by && bins.lanes.length > 1 ? laneRows(bins) : []),
    el("div", { class: "ticks" }, ...ticks),
    rangeBrush(model, extent),
  );
  const kinds = bins.kinds.filter((_, kind) => bins.total[kind].some(Boolean));
  const hint = !hasRange(model.weights.filter) && el("span", {}, "Drag to select");
  const aside = el(
    "div",
    { class: "controls" },
    kindLegend(kinds),
    hint,
    ...rangeControls(model, extent),
  );
  return card("Timeline", aside, plot, coarsenessNote(model));
}
