/* The first view: what was measured, and where the time went. */
/* exported overviewView */

/**
 * How the samples divide: among the states for elapsed time, and else between the modes.
 * @param {Model} model
 */
function splitTile(model) {
  const { event, samples, byTask } = model.weights;
  const kernel = sumOf(byTask.kernel);
  /** @type {[string, number][]} */
  const parts = isWallClock(event)
    ? ownerRows(model, model.weights, "state").map((row) => [row.name, row.samples / samples])
    : [
        ["user", shareOf(sumOf(byTask.samples) - kernel, samples)],
        ["kernel", shareOf(kernel, samples)],
      ];
  const split = tile(isWallClock(event) ? "States" : "User and kernel", "", splitMeter(parts));
  for (const [kind, share] of parts.slice(0, 2))
    split.children[1].append(
      el("span", { class: "part" }, formatPercent(share), el("small", {}, kind)),
    );
  return split;
}

/** @param {Model} model */
function headlineTiles(model) {
  const { times } = model.data.profile;
  const { event, samples, period, filter } = model.weights;
  const range = Math.max(
    0,
    Math.min(filter.until, times.last) - Math.max(filter.since, times.first),
  );
  const time = formatDuration(samples * period);
  const scope = isNarrowed(filter) ? " in the whole profile" : "";
  const lost = `${event.name} · ${event.lost ? formatCount(event.lost) + " lost" + scope : "none lost"}`;
  const isWall = isWallClock(event);
  const stacks = event.stacks
    ? tile(
        "Whole stacks",
        formatPercent(Math.floor(1000 * (1 - event.truncated / event.stacks)) / 1000),
        `${formatCount(event.truncated)} truncated${scope}`,
      )
    : tile("Stacks", "None", "not recorded for this event");
  return el(
    "div",
    { class: "tiles" },
    isWall
      ? tile("Elapsed time, all threads", time, lost)
      : tile("Samples", formatCount(samples), lost),
    tile(
      hasRange(filter) ? "Selected" : "Duration",
      formatDuration(range * 1e6),
      !isWall && (isClock(event) ? `${time} of CPU time` : describeRate(event)),
    ),
    splitTile(model),
    stacks,
  );
}

/** @param {Model} model */
function applicationsCard(model) {
  const { samples } = model.weights;
  const rows = model.applications(model.weights);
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
          isWallClock(model.weights.event) ? model.weights.describe(part) : formatCount(part),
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
    amountColumn(model, (row) => row.samples),
  ];
  const table = dataTable({ columns, rows, sort: "Share", limit: 3, below: libraries });
  return card("Applications and their libraries", null, table);
}

/** @param {Model} model */
function overviewView(model) {
  const { profile } = model.data;
  const measured = runsCard("What was measured", profile);
  if (!profile.counts.node.length)
    return [warningList(profile.warnings), factList(profile.facts), measured];
  return [
    headlineTiles(model),
    warningList(profile.warnings),
    factList(profile.facts, isNarrowed(model.weights.filter) ? "Without the filters:" : ""),
    timelineCard(model, filterOptions(model).thread.length > 1 ? "thread" : "tid"),
    model.hasStacks && model.weights.samples > 0 && flamePreview(model),
    el("div", { class: "pair" }, hotFunctionsCard(model), hotLinesCard(model)),
    el("div", { class: "pair" }, ownersCard(model, "thread"), ownersCard(model, "process")),
    applicationsCard(model),
    measured,
  ];
}
