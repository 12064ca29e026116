/* The sample rate over time. */
/* exported isClock, timelineCard */

/** @param {ProfileEvent} event */
function isClock({ name }) {
  return /^(cpu|task)[-_]clock/i.test(name);
}

/**
 * The least of 1, 2, 5, 10, 20 ... that reaches the value.
 * @param {number} value
 */
function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * ([1, 2, 5].find((step) => unit * step >= value) ?? 10);
}

/**
 * Timer samples convert to the number of CPUs kept busy, which says more than their rate.
 * @param {ProfileEvent} event
 * @returns {{unit: string, scale: number}}
 */
function rateUnit(event) {
  if (isClock(event)) return { unit: "CPUs busy", scale: shareOf(event.period, event.samples) / 1e9 };
  return { unit: "samples a second", scale: 1 };
}

/** @param {number} seconds */
function formatOffset(seconds) {
  return seconds > 0 ? formatDuration(seconds * 1e9) : "0";
}

/** @param {Model} model */
function timelineCard(model) {
  const { timeline } = model.data.profile;
  const { event, filter } = model.weights;
  if (!timeline.length || !event) return null;
  const { unit, scale } = rateUnit(event);
  const origin = timeline[0].start;
  const span = timeline.reduce((last, { end }) => Math.max(last, end), origin) - origin;
  const rates = timeline.map(({ start, end, samples }) => scale * shareOf(samples[filter.event], end - start));
  const peak = Math.max(...rates) || 1;
  const step = roundUp(peak / 4);
  const top = Math.max(peak, Math.round(peak / step) * step);
  const plot = el("div", { class: "plot", role: "img", "aria-label": `Peak: ${peak.toPrecision(3)} ${unit}` });
  for (let i = 0; i * step <= top; i++) {
    const label = step < 1 ? String(Number((i * step).toPrecision(3))) : formatCount(i * step);
    plot.append(el("div", { class: "level", style: `bottom:${(100 * i * step) / top}%` }, el("span", {}, label)));
  }
  timeline.forEach(({ start, end, samples }, i) => {
    const [left, width] = [start - origin, end - start].map((time) => 100 * shareOf(time, span));
    const style = `left:${left}%;width:${width}%;height:${(100 * rates[i]) / top}%`;
    const when = `${formatOffset(start - origin)} to ${formatOffset(end - origin)}`;
    plot.append(el("i", { style, title: `${when}: ${counted(samples[filter.event], "sample")}` }));
  });
  const ticks = [0, 1, 2, 3, 4].map((quarter) => el("span", {}, formatOffset((span * quarter) / 4)));
  const caption = filter.app || filter.pid || filter.mode ? `${unit}, before this page's filters` : unit;
  return card("Timeline", caption, el("div", { class: "timeline" }, plot, el("div", { class: "ticks" }, ...ticks)));
}
