/* What a profile says about itself: its warnings, the facts of its heading, and its runs. */
/* exported factList, runsCard, warningList */

/**
 * @param {string[]} warnings
 * @returns {Child}
 */
function warningList(warnings) {
  const summary = el("summary", {}, icon("warning-icon"), counted(warnings.length, "warning"));
  const list = el("ul", {}, ...warnings.map((text) => el("li", {}, text)));
  return warnings.length > 0 && el("details", { class: "warnings", open: true }, summary, list);
}

/**
 * What a text report says in its heading.
 * @param {string[]} facts
 * @param {string} [scope] What they are about, if not all that is on show.
 */
function factList(facts, scope) {
  const items = facts.map((text) => el("div", {}, text));
  return (
    facts.length > 0 &&
    el("div", { class: "footnote facts" }, scope && el("b", {}, scope), ...items)
  );
}

/** @param {ProfileEvent} event */
function describeRate(event) {
  if (event.frequency) return `${counted(event.count, "sample")} a second, weighted by period`;
  return `one every ${isClock(event) ? formatDuration(event.count) : counted(event.count, "event")}`;
}

/**
 * The first eight that differ, and how many more there are.
 * @param {string[]} texts
 */
function distinctList(texts) {
  const distinct = [...new Set(texts.filter(Boolean))];
  const rest = distinct.length > 8 ? [`and ${formatCount(distinct.length - 8)} more`] : [];
  return [...distinct.slice(0, 8), ...rest];
}

/**
 * @param {string} title
 * @param {Profile} profile
 */
function runsCard(title, { runs, events, selection, start, times }) {
  /** @type {[string, string[]][]} */
  const facts = [
    ["Target", distinctList(runs.map(({ target }) => target))],
    ["Time", [`${formatDate(start)}, for ${formatDuration((times.last - times.first) * 1e6)}`]],
    [
      "Events",
      events.map(
        (event) =>
          `${event.name}, ${describeRate(event)}: ${counted(event.samples, "sample")}, ${formatCount(event.lost)} lost`,
      ),
    ],
    ["Selection", distinctList([selection.join(" ")])],
    ["Host", distinctList(runs.map(({ host }) => host))],
    [
      "Processor",
      distinctList(
        runs.map(({ cpu, cpus }) => [cpu, cpus && counted(cpus, "CPU")].filter(Boolean).join(", ")),
      ),
    ],
    ["Kernel", distinctList(runs.map(({ kernel, machine }) => `${kernel} ${machine}`.trim()))],
    ["Recorded by", distinctList(runs.map(({ collector }) => collector))],
  ];
  const items = facts
    .filter(([, values]) => values.length)
    .flatMap(([name, values]) => [
      el("dt", {}, name),
      el("dd", {}, ...values.map((text) => el("div", {}, text))),
    ]);
  return card(title, runs.length > 1 && counted(runs.length, "run"), el("dl", {}, ...items));
}
