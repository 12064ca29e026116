/* Choosing a range of time, by dragging over the timeline or by typing, and zooming in on it. */
/* exported formatRange, rangeBrush, rangeControls, shownExtent */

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
 * @param {Moments} times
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

/**
 * The sheet over the plot, on which dragging selects a range and a click selects everything.
 * @param {Model} model
 * @param {Extent} extent
 */
function rangeBrush({ data, weights: { filter } }, extent) {
  const step = timeStep(data);
  const label = el("span");
  const selected = el("div", { class: "selected", hidden: true }, label);
  const brush = el("div", { id: "brush", title: "Drag to select a range of time" }, selected);
  /** @param {{since: number, until: number}} range */
  const show = ({ since, until }) => {
    selected.hidden = !hasRange({ since, until });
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
