/* The sample rate over time, in user and kernel mode. */
/* exported isClock, timelineCard */

/** @typedef {{start: number, end: number, samples: number, rates: number[]}} TimelineBar */

/** @param {ProfileEvent} event */
function isClock({ name }) {
  return /^(cpu|task)[-_]clock/i.test(name);
}

/**
 * Round numbers from 0 to the limit.
 * @param {number} limit
 * @param {number} most How many steps there may be.
 */
function roundSteps(limit, most) {
  const unit = 10 ** Math.floor(Math.log10(limit / most));
  const step = unit * ([1, 2, 5].find((size) => unit * size * most >= limit) ?? 10);
  return Array.from({ length: Math.floor(limit / step) + 1 }, (_, i) =>
    Number((i * step).toPrecision(6)),
  );
}

/** @param {number} seconds */
function formatOffset(seconds) {
  return seconds > 0 ? formatDuration(seconds * 1e9) : "0";
}

/**
 * Timer samples convert to the number of CPUs kept busy, which says more than their rate.
 * @param {Model} model
 * @returns {TimelineBar[]}
 */
function timelineBars({ data, weights: { event, filter } }) {
  const { timeline } = data.profile;
  return timeline.map(({ start, end, cells }) => {
    const bar = {
      start: start - timeline[0].start,
      end: end - timeline[0].start,
      samples: 0,
      rates: [0, 0],
    };
    for (const [app, eventIndex, kernel, samples, period] of cells) {
      if (eventIndex !== filter.event || !isWantedMode(filter, kernel)) continue;
      if (filter.app && data.images[app].path !== filter.app) continue;
      bar.samples += samples;
      bar.rates[kernel] += shareOf(isClock(event) ? period / 1e9 : samples, end - start);
    }
    return bar;
  });
}

/**
 * @param {TimelineBar[]} bars
 * @param {number} span In seconds.
 */
function timelinePlot(bars, span) {
  const top = 1.08 * bars.reduce((peak, { rates }) => Math.max(peak, sumOf(rates)), 0) || 1;
  const plot = el("div", { class: "plot", role: "img", "aria-label": "The sample rate over time" });
  for (const level of roundSteps(top, 4)) {
    const label = el("span", {}, level < 10 ? String(level) : formatCount(level));
    plot.append(el("div", { class: "level", style: `bottom:${(100 * level) / top}%` }, label));
  }
  for (const { start, end, samples, rates } of bars) {
    const style = `left:${(100 * start) / span}%;width:${(100 * (end - start)) / span}%`;
    const title = `${formatOffset(start)} to ${formatOffset(end)}: ${counted(samples, "sample")}`;
    const parts = ["user", "kernel"].map((mode, i) =>
      el("i", { class: mode, style: `height:${(100 * rates[i]) / top}%` }),
    );
    plot.append(el("div", { class: "interval", style, title }, ...parts));
  }
  return plot;
}

/** @param {Model} model */
function timelineCard(model) {
  const bars = timelineBars(model);
  const span = bars.at(-1)?.end;
  if (!span) return null;
  const scale = [3600, 60, 1].find((seconds) => span > 4 * seconds) ?? 1;
  const ticks = roundSteps((0.98 * span) / scale, 10).map((time) =>
    el("span", { style: `left:${(100 * time * scale) / span}%` }, formatOffset(time * scale)),
  );
  const unit = isClock(model.weights.event) ? "CPUs busy" : "Samples a second";
  const caption = model.weights.filter.program ? `${unit}, in all processes` : unit;
  const chart = el(
    "div",
    { class: "timeline" },
    timelinePlot(bars, span),
    el("div", { class: "ticks" }, ...ticks),
  );
  return card("Timeline", el("div", { class: "controls" }, caption, modeLegend()), chart);
}
