/* Whose samples they are: threads, commands, processes and states, as pcreport --by has them. */
/* exported ownersCard, threadsView */

const UNKNOWN_OWNER = "(unknown)";

/**
 * @typedef {object} Owner
 * @property {string} key
 * @property {string} name
 * @property {Route} route The filter that shows it alone.
 * @property {number} [id]
 */

/**
 * @typedef {object} OwnerSums
 * @property {string} label Its name and id.
 * @property {string} program
 * @property {number} samples
 * @property {number} kernel
 * @property {number[]} states
 * @property {number[]} tasks
 */

/** @typedef {Owner & OwnerSums} OwnerRow */

/** @type {Record<string, {title: string, column: string, id?: string}>} */
const DIVISIONS = {
  thread: { title: "Threads by name", column: "Thread" },
  tid: { title: "Each thread", column: "Thread", id: "TID" },
  command: { title: "Commands", column: "Command" },
  process: { title: "Processes", column: "Process", id: "PID" },
  state: { title: "States", column: "State" },
};

/**
 * The row of --by that a task belongs to. If its id was never recorded, or the session has dropped
 * it with age, tasks are grouped by name instead.
 * @param {PageData} data
 * @param {string} by
 * @param {number} task
 * @returns {Owner}
 */
function ownerOf({ profile: { tasks }, names, images }, by, task) {
  const program = images[tasks.program[task]].path;
  const [pid, tid, state] = [tasks.pid[task], tasks.tid[task], TASK_STATES[tasks.state[task]]];
  const process = `${tasks.run[task]} ${pid} ${tasks.process_birth[task]}`;
  if (by === "state") return { key: state, name: state, route: { state } };
  const term = by === "thread" || by === "tid" ? "thread" : "command";
  const known = names[tasks[term][task]];
  const name = known ?? (term === "thread" ? UNKNOWN_OWNER : baseName(program));
  if (by === "tid" && tid >= 0)
    return {
      key: `${process} ${tid} ${tasks.thread_birth[task]}`,
      name,
      id: tid,
      route: { tid: String(tid) },
    };
  if (by === "process" && pid >= 0)
    return { key: process, name, id: pid, route: { pid: String(pid) } };
  const key = known && term === "command" ? `/${name}` : `/${name}\n${program}`;
  return { key, name, route: known ? { [term]: known } : { program } };
}

/**
 * The busiest first. An owner that was renamed has the name of its busiest task.
 * @param {Model} model
 * @param {Weights} weights
 * @param {string} by
 */
function ownerRows({ data }, weights, by) {
  const { tasks } = data.profile;
  const { samples, kernel } = weights.byTask;
  /** @type {Map<string, OwnerRow>} */
  const rows = new Map();
  for (const task of [...samples.keys()]
    .filter((each) => samples[each])
    .sort((a, b) => samples[b] - samples[a])) {
    const owner = ownerOf(data, by, task);
    const row = rows.get(owner.key) ?? {
      ...owner,
      label: owner.id === undefined ? owner.name : `${owner.name}/${owner.id}`,
      program: data.images[tasks.program[task]].path,
      samples: 0,
      kernel: 0,
      states: TASK_STATES.map(() => 0),
      tasks: /** @type {number[]} */ ([]),
    };
    row.samples += samples[task];
    row.kernel += kernel[task];
    row.states[tasks.state[task]] += samples[task];
    row.tasks.push(task);
    rows.set(owner.key, row);
  }
  return [...rows.values()].sort((a, b) => b.samples - a.samples);
}

/**
 * @param {Model} model
 * @param {string} by
 * @param {boolean} brief
 * @returns {Omit<TableSpec<OwnerRow>, "limit">}
 */
function ownerList(model, by, brief) {
  const { samples: whole, event } = model.weights;
  const { column, id } = DIVISIONS[by];
  /** @type {(row: OwnerRow) => [string, number][]} */
  const parts = ({ samples, kernel, states }) =>
    isWallClock(event)
      ? states.map((part, state) => [TASK_STATES[state], part / whole])
      : [
          ["user", (samples - kernel) / whole],
          ["kernel", kernel / whole],
        ];
  /** @param {OwnerRow} row */
  const share = (row) =>
    el("div", {}, el("b", {}, formatPercent(row.samples / whole)), splitMeter(parts(row)));
  /** @param {OwnerRow} row */
  const link = ({ name, route }) =>
    el("a", { href: viewLink({ view: "functions", ...route }), title: name }, name);
  /** @param {OwnerRow} row */
  const program = (row) =>
    el("span", { class: "muted", title: row.program }, baseName(row.program));
  /** @type {Column<OwnerRow>[]} */
  const columns = [
    { title: "Share", kind: "share", value: ({ samples }) => samples, cell: share },
    textColumn(column, ({ name }) => name, link),
  ];
  if (id)
    columns.push({
      ...countColumn(id, (row) => row.id, String),
      searched: (row) => String(row.id ?? ""),
    });
  if (!brief && by !== "state")
    columns.push(textColumn("Program", (row) => baseName(row.program), program));
  columns.push(amountColumn(model, (row) => row.samples));
  if (!isWallClock(event)) columns.push(countColumn("Kernel", ({ kernel }) => kernel));
  else if (!brief && by !== "state")
    TASK_STATES.forEach((state, i) =>
      columns.push(amountColumn(model, (row) => row.states[i], capitalised(state))),
    );
  return { columns, rows: ownerRows(model, model.weights, by), sort: "Share" };
}

/**
 * @param {Model} model
 * @param {string} by
 */
function ownersCard(model, by) {
  const all = el("a", { href: viewLink({ view: "threads", by }) }, "All →");
  return card(
    DIVISIONS[by].title,
    all,
    dataTable({ ...ownerList(model, by, true), limit: TOP_ROWS }),
  );
}

/** @param {Model} model */
function threadsView(model) {
  const offered = Object.keys(DIVISIONS).filter(
    (by) => by !== "state" || isWallClock(model.weights.event),
  );
  const by = offered.find((each) => each === currentRoute().by) ?? offered[0];
  return [
    el(
      "div",
      { class: "controls" },
      choice(
        "Divide by",
        "by",
        offered.map((each) => [each, DIVISIONS[each].title]),
      ),
    ),
    timelineCard(model, by),
    searchableCard(DIVISIONS[by].title, ownerList(model, by, false)),
  ];
}
