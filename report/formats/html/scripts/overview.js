/* The first view: what was measured, and where the time went. */
/* exported overviewView, runsCard, warningList */

/**
 * @param {string[]} warnings
 * @returns {Child}
 */
function warningList(warnings) {
  const summary = el("summary", {}, icon("warning-icon"), counted(warnings.length, "warning"));
  const list = el("ul", {}, ...warnings.map((text) => el("li", {}, text)));
  return warnings.length > 0 && el("details", { class: "warnings", open: true }, summary, list);
}

function modeLegend() {
  return legend([
    ["user", "User"],
    ["kernel", "Kernel"],
  ]);
}

/** @param {ProfileEvent} event */
function describeRate(event) {
  if (event.frequency) return `${counted(event.count, "sample")} a second, weighted by period`;
  return `one every ${isClock(event) ? formatDuration(event.count) : counted(event.count, "event")}`;
}

/**
 * @param {Model} model
 * @param {ProcessRow[]} processes
 */
function headlineTiles(model, processes) {
  const { start, end } = model.data.profile;
  const { event, samples } = model.weights;
  const kernel = shareOf(sumOf(processes.map((row) => row.kernel)), samples);
  const user = shareOf(sumOf(processes.map((row) => row.user)), samples);
  const busy = samples * shareOf(event.period, event.samples);
  const duration = (end - start) * 1e9;
  const split = tile(
    "User and kernel",
    "",
    splitMeter([
      ["user", user],
      ["kernel", kernel],
    ]),
  );
  split.children[1].append(
    formatPercent(user),
    el("small", {}, "user"),
    formatPercent(kernel),
    el("small", {}, "kernel"),
  );
  const stacks = event.stacks
    ? tile(
        "Whole stacks",
        formatPercent(Math.floor(1000 * (1 - event.truncated / event.stacks)) / 1000),
        `${formatCount(event.truncated)} truncated`,
      )
    : tile("Stacks", "None", "not recorded for this event");
  return el(
    "div",
    { class: "tiles" },
    tile(
      "Samples",
      formatCount(samples),
      `${event.name} · ${event.lost ? formatCount(event.lost) : "none"} lost`,
    ),
    tile(
      "Duration",
      formatDuration(duration),
      isClock(event) ? `${formatDuration(busy)} of CPU time` : describeRate(event),
    ),
    split,
    stacks,
  );
}

/**
 * @param {Model} model
 * @param {ProcessRow[]} rows
 */
function processesCard(model, rows) {
  const whole = model.weights.samples;
  /** @param {ProcessRow} row */
  const share = ({ user, kernel }) => {
    const bar = splitMeter([
      ["user", user / whole],
      ["kernel", kernel / whole],
    ]);
    return el("div", {}, el("b", {}, formatPercent((user + kernel) / whole)), bar);
  };
  /** @param {ProcessRow} row */
  const link = ({ program, pid }) => {
    const href = viewLink({ view: "functions", program, pid: pid < 0 ? "" : String(pid) });
    return el("a", { href, title: program }, baseName(program));
  };
  /** @type {Column<ProcessRow>[]} */
  const columns = [
    { title: "Share", kind: "share", value: ({ user, kernel }) => user + kernel, cell: share },
    textColumn("Process", ({ program }) => baseName(program), link),
    countColumn("PID", ({ pid }) => (pid < 0 ? null : pid), String),
    countColumn("User", ({ user }) => user),
    countColumn("Kernel", ({ kernel }) => kernel),
  ];
  return card(
    "Processes",
    modeLegend(),
    dataTable({ columns, rows, sort: "Share", limit: TOP_ROWS }),
  );
}

/** @param {Model} model */
function applicationsCard(model) {
  const { samples, rows: counts } = model.weights;
  const rows = model.applications(counts);
  /** @param {ApplicationRow} row */
  const libraries = (row) => {
    const items = [...row.images]
      .sort((a, b) => b[1] - a[1])
      .map(([id, part]) => {
        const { path, kind } = model.data.images[id];
        const colour = kind === "kernel" ? "kernel soft" : "user soft";
        return nestedItem(
          part / samples,
          colour,
          el("span", { title: path }, baseName(path)),
          formatCount(part),
        );
      });
    return el("ul", { class: "nested" }, ...items);
  };
  /** @param {ApplicationRow} row */
  const link = ({ app }) =>
    el("a", { href: viewLink({ view: "functions", app }), title: app }, baseName(app));
  /** @type {Column<ApplicationRow>[]} */
  const columns = [
    shareColumn(
      "Share",
      (row) => row.samples,
      samples,
      () => "neutral",
    ),
    textColumn("Application", ({ app }) => baseName(app), link),
    countColumn("Samples", (row) => row.samples),
  ];
  const table = dataTable({ columns, rows, sort: "Share", limit: 3, below: libraries });
  return card("Applications and their libraries", null, table);
}

/**
 * A line of a list that sits under a table's row.
 * @param {number} share
 * @param {string} colour
 * @param {Child} name
 * @param {string} figure
 */
function nestedItem(share, colour, name, figure) {
  return el(
    "li",
    {},
    el("b", {}, formatPercent(share)),
    meter(share, colour),
    name,
    el("span", {}, figure),
  );
}

/** @param {string[]} texts */
function distinctList(texts) {
  const distinct = [...new Set(texts.filter(Boolean))];
  const rest = distinct.length > 8 ? [`and ${formatCount(distinct.length - 8)} more`] : [];
  return [...distinct.slice(0, 8), ...rest];
}

/**
 * @param {string} title
 * @param {Profile} profile
 */
function runsCard(title, { runs, events, selection, start, end }) {
  /** @type {[string, string[]][]} */
  const facts = [
    ["Target", distinctList(runs.map(({ target }) => target))],
    ["Time", [`${formatDate(start)}, for ${formatDuration((end - start) * 1e9)}`]],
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

/** @param {Model} model */
function overviewView(model) {
  const { profile } = model.data;
  const measured = runsCard("What was measured", profile);
  if (!profile.counts.node.length) return [warningList(profile.warnings), measured];
  const processes = model.processes();
  return [
    headlineTiles(model, processes),
    warningList(profile.warnings),
    model.hasStacks && model.weights.samples > 0 && flamePreview(model),
    el("div", { class: "pair" }, hotFunctionsCard(model), hotLinesCard(model)),
    timelineCard(model),
    el("div", { class: "pair" }, processesCard(model, processes), applicationsCard(model)),
    measured,
  ];
}
