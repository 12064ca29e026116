/* The timeline: load over time, a lane for each thread, and the range that narrows every view. */
/* exported formatRange, timelineCard */

/**
 * Round numbers from one limit to the other.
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

/** @param {number} milliseconds */
function secondsText(milliseconds) {
  return Number.isFinite(milliseconds) ? String(milliseconds / 1000) : "";
}

/** @param {{since: number, until: number}} range */
function formatRange({ since, until }) {
  if (!Number.isFinite(since)) return `Until ${secondsText(until)} s`;
  if (!Number.isFinite(until)) return `From ${secondsText(since)} s`;
  return `${secondsText(since)} to ${secondsText(until)} s`;
}

/**
 * The stretch that is drawn: the whole recording, unless the reader has zoomed in.
 * @param {PageData["times"]} times
 * @returns {Extent}
 */
function shownExtent({ first, last, step }) {
  const [from, to] = currentRoute().window?.split("-") ?? [];
  const start = Math.floor(Math.max(first, parseOffset(from, first)) / step) * step;
  const end = Math.min(last, parseOffset(to, last));
  return start < end ? { start, end } : { start: first, end: last };
}

/**
 * @param {Extent} extent
 * @param {number} time
 */
function percentAcross({ start, end }, time) {
  return 100 * Math.max(0, Math.min(1, (time - start) / (end - start)));
}

/** @param {Float64Array[]} parts */
function peakOf(parts) {
  return parts[0].reduce(
    (peak, _, i) => Math.max(peak, sumOf(parts.map((series) => series[i]))),
    0,
  );
}

/**
 * One pixel for each column, which the style sheet stretches.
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
 * What the top of the plot stands for. Time converts to CPUs or threads, which says more than a rate.
 * @param {Model} model
 * @param {Bins} bins
 */
function peakLabel({ weights: { event, scale, period } }, { total, width }) {
  const perSecond = (1000 * peakOf(total) * scale) / width;
  if (!isClock(event)) return `${formatCount(perSecond)} samples/s`;
  const busy = Number(((perSecond * period) / 1e9).toPrecision(2));
  return `${busy} ${isWallClock(event) ? "thread" : "CPU"}${busy === 1 ? "" : "s"}`;
}

/**
 * The sheet over the plot, on which dragging selects a range and a click selects everything.
 * @param {Model} model
 * @param {Extent} extent
 */
function rangeBrush({ data, weights: { filter } }, extent) {
  const { step } = data.times;
  const label = el("span");
  const selected = el("div", { class: "selected", hidden: true }, label);
  const brush = el("div", { id: "brush", title: "Drag to select a range of time" }, selected);
  /** @param {{since: number, until: number}} range */
  const show = ({ since, until }) => {
    selected.hidden = !Number.isFinite(since) && !Number.isFinite(until);
    selected.style.left = `${percentAcross(extent, since)}%`;
    selected.style.right = `${100 - percentAcross(extent, until)}%`;
  };
  /** @param {number[]} edges In pixels of the window. */
  const rangeBetween = (...edges) => {
    const { left, width } = brush.getBoundingClientRect();
    const [since, until] = edges
      .map((x) => Math.max(0, Math.min(1, (x - left) / width)))
      .map(
        (across) => Math.round((extent.start + across * (extent.end - extent.start)) / step) * step,
      )
      .sort((a, b) => a - b);
    return { since, until: Math.max(until, since + step) };
  };
  /** @type {number | undefined} */
  let anchor;
  brush.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    anchor = event.clientX;
    brush.setPointerCapture(event.pointerId);
  });
  brush.addEventListener("pointermove", ({ clientX }) => {
    if (anchor === undefined) return;
    show(rangeBetween(anchor, clientX));
    label.textContent = formatRange(rangeBetween(anchor, clientX));
  });
  /** @param {PointerEvent} event */
  const finish = ({ type, clientX }) => {
    const from = anchor;
    anchor = undefined;
    label.textContent = "";
    show(filter);
    if (from === undefined || type === "pointercancel") return;
    const { since, until } = rangeBetween(from, clientX);
    if (Math.abs(clientX - from) >= 3)
      changeRoute({ since: secondsText(since), until: secondsText(until) });
    else if (hasRange(filter)) changeRoute({ since: undefined, until: undefined });
  };
  brush.addEventListener("pointerup", finish);
  brush.addEventListener("pointercancel", finish);
  show(filter);
  return brush;
}

/**
 * @param {Model} model
 * @param {Extent} extent
 */
function rangeControls({ weights: { filter } }, extent) {
  const inputs = /** @type {const} */ (["since", "until"]).map((key) => {
    const placeholder = secondsText(key === "since" ? extent.start : extent.end);
    const input = el("input", {
      id: key,
      inputmode: "decimal",
      placeholder,
      "aria-label": `${key}, in seconds`,
    });
    input.value = secondsText(filter[key]);
    input.addEventListener("change", () =>
      changeRoute({ [key]: secondsText(parseOffset(input.value, NaN)) }),
    );
    return input;
  });
  const selection = `${secondsText(filter.since)}-${secondsText(filter.until)}`;
  const zoomed = currentRoute().window;
  return [
    el("span", { class: "range" }, inputs[0], "to", inputs[1], "s"),
    hasRange(filter) &&
      zoomed !== selection &&
      routeButton("zoom-in", "Zoom in", { window: selection }),
    zoomed && routeButton("zoom-out", "Zoom out", { window: undefined }),
  ];
}

/** @param {string} name Its id, if it ends in one, is the last to be cut. */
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
function coarsenessNote({ data, times, weights: { filter } }) {
  const slice = times.longestCutSlice(filter);
  const sentences = [
    data.times.step > 1 &&
      `This profile is large, so the page keeps time in steps of ${formatDuration(data.times.step * 1e6)}. ` +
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
  const extent = shownExtent(model.data.times);
  if (extent.end <= extent.start || !model.data.profile.counts.node.length) return null;
  const bins = timelineBins(model, by ?? "thread", extent);
  const ticks = roundSteps(extent, innerWidth < 640 ? 4 : 10).map((time) =>
    el("span", { style: `left:${percentAcross(extent, time)}%` }, `${secondsText(time)} s`),
  );
  const plot = el(
    "div",
    { class: "timeline" },
    el("span", { class: "peak", title: "The top of the plot" }, peakLabel(model, bins)),
    stackedColumns(bins, bins.total, peakOf(bins.total), by ? 64 : 32),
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
