/* The controls that choose the event and narrow the samples. */
/* exported filterControls */

const MOST_OPTIONS = 200;

/** @typedef {[value: string, text: string][]} Options */

/** @type {Map<number, Record<string, Options>>} */
const optionsByEvent = new Map();

/**
 * What there is to choose from, the busiest first, whatever the rest of the filter is.
 * @param {Model} model
 */
function filterOptions(model) {
  const { event } = model.weights.filter;
  const known = optionsByEvent.get(event);
  if (known) return known;
  const all = new Weights(model, model.data.profile, {
    ...filterOf(model.data, {}),
    event,
    idle: true,
  });
  const paths = model
    .applications(all)
    .slice(0, MOST_OPTIONS)
    .map(({ app }) => app);
  const bases = paths.map(baseName);
  /** @type {Record<string, Options>} */
  const options = {
    app: paths.map((path, i) => [
      path,
      bases.indexOf(bases[i]) === bases.lastIndexOf(bases[i]) ? bases[i] : path,
    ]),
  };
  for (const term of ["command", "thread", "state"]) {
    const names = new Set(ownerRows(model, all, term).flatMap(({ route }) => route[term] ?? []));
    options[term] = [...names].slice(0, MOST_OPTIONS).map((name) => [name, name]);
  }
  optionsByEvent.set(event, options);
  return options;
}

/**
 * @param {Model} model
 * @param {string} term
 * @param {string} noun
 */
function termSelect(model, term, noun) {
  const chosen = currentRoute()[term];
  const options = [...filterOptions(model)[term]];
  if (options.length < 2 && !chosen) return null;
  if (chosen && !options.some(([value]) => value === chosen)) options.push([chosen, chosen]);
  const attributes = { id: noun, class: chosen && "active", "aria-label": capitalised(noun) };
  const select = el("select", attributes, new Option(`All ${noun}s`, ""));
  for (const [value, text] of options) select.add(new Option(text, value, false, value === chosen));
  select.addEventListener("change", () => changeRoute({ [term]: select.value }));
  return select;
}

/**
 * A term that is in force, and that a click removes.
 * @param {string} id
 * @param {string} text
 * @param {string[]} keys
 */
function termChip(id, text, keys) {
  const chip = routeButton(
    id,
    `${text} ×`,
    Object.fromEntries(keys.map((key) => [key, undefined])),
  );
  chip.classList.add("active");
  chip.title = "Remove this filter";
  return chip;
}

/** @param {Filter} filter */
function termChips(filter) {
  const { program, pid, tid } = filter;
  const process = [baseName(program ?? ""), pid && `PID ${pid}`].filter(Boolean).join(", ");
  return [
    hasRange(filter) && termChip("range", formatRange(filter), ["since", "until"]),
    process && termChip("process", process, ["program", "pid"]),
    tid && termChip("tid", `TID ${tid}`, ["tid"]),
  ];
}

/**
 * @param {Model} model
 * @param {View["filters"]} scope Which of them mean something in the view.
 * @returns {Child[]}
 */
function filterControls(model, scope) {
  const { filter, event } = model.weights;
  const events = eventKeys(model.data);
  const eventSwitch =
    events.length > 1 &&
    choice(
      "Event",
      "event",
      events.map((key) => [key, key]),
    );
  const terms = [
    ...termChips(filter),
    termSelect(model, "app", "application"),
    termSelect(model, "command", "command"),
    termSelect(model, "thread", "thread"),
    termSelect(model, "state", "state"),
    scope !== "tasks" &&
      choice("Mode", "mode", [
        ["all", "All"],
        ["user", "User"],
        ["kernel", "Kernel"],
      ]),
  ];
  if (scope === "tasks" || scope === "tasks and modes") return terms;
  return [
    eventSwitch,
    ...terms,
    model.hasIdle &&
      isWallClock(event) &&
      !filter.thread &&
      !filter.tid &&
      choice("Idle threads", "idle", [
        ["no", "Without idle"],
        ["yes", "With idle"],
      ]),
    scope === "all" &&
      model.hasInlined &&
      choice("Inlined functions", "inlined", [
        ["yes", "With inlined"],
        ["no", "Symbols"],
      ]),
  ];
}
