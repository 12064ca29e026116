/* The controls that choose the event and narrow the samples. */
/* exported filterControls */

const MOST_APPLICATIONS = 200;

/** @param {Model} model */
function applicationSelect(model) {
  const { app, event } = model.weights.filter;
  const all = Weights.select(model.tree, model.data.profile, { event, inlined: true });
  const paths = model
    .applications(all)
    .slice(0, MOST_APPLICATIONS)
    .map((row) => row.app);
  if (app && !paths.includes(app)) paths.push(app);
  if (paths.length < 2 && !app) return null;
  const names = paths.map(baseName);
  const select = el(
    "select",
    { id: "application", "aria-label": "Application" },
    new Option("All applications", ""),
  );
  paths.forEach((path, i) => {
    const ambiguous = names.indexOf(names[i]) !== names.lastIndexOf(names[i]);
    select.add(new Option(ambiguous ? path : names[i], path, false, path === app));
  });
  select.addEventListener("change", () => changeRoute({ app: select.value }));
  return select;
}

/** @param {Filter} filter */
function processChip({ program, pid }) {
  if (!program && !pid) return null;
  const name = [baseName(program ?? ""), pid && `PID ${pid}`].filter(Boolean).join(", ");
  const chip = el(
    "button",
    { id: "process", class: "plain", title: "Show all processes" },
    `${name} ×`,
  );
  chip.addEventListener("click", () => changeRoute({ program: undefined, pid: undefined }));
  return chip;
}

/**
 * @param {Model} model
 * @param {View["filters"]} scope Which of them the view obeys.
 * @returns {Child[]}
 */
function filterControls(model, scope) {
  const events = model.eventKeys();
  const eventSwitch =
    events.length > 1 &&
    choice(
      "Event",
      "event",
      events.map((key) => [key, key]),
    );
  if (scope === "none") return [];
  if (scope === "event") return [eventSwitch];
  return [
    eventSwitch,
    processChip(model.weights.filter),
    applicationSelect(model),
    choice("Mode", "mode", [
      ["all", "All"],
      ["user", "User"],
      ["kernel", "Kernel"],
    ]),
    model.hasInlined &&
      choice("Inlined functions", "inlined", [
        ["yes", "With inlined"],
        ["no", "Symbols"],
      ]),
  ];
}
