/* Starts the page, and shows the view that the route names. */

/**
 * @typedef {object} View
 * @property {string} name
 * @property {string} title
 * @property {(model: Model) => Child[]} render
 * @property {"all" | "all but inlining" | "tasks and modes" | "tasks"} filters Those that mean
 *   something in it.
 * @property {boolean} [hasStrip] A small timeline goes above it.
 */

/**
 * The views that this profile has; the first is where the page opens.
 * @param {PageData} data
 */
function viewsOf({ before, locks, paths, profile }) {
  const sampled = profile.counts.node.length > 0;
  /** @type {[unknown, View][]} */
  const views = [
    [
      before,
      { name: "compare", title: "Compare", render: compareView, filters: "all but inlining" },
    ],
    [
      true,
      {
        name: "overview",
        title: "Overview",
        render: overviewView,
        filters: sampled ? "all" : "tasks",
      },
    ],
    [
      sampled,
      { name: "flame", title: "Flame graph", render: flameView, filters: "all", hasStrip: true },
    ],
    [
      sampled,
      {
        name: "functions",
        title: "Functions",
        render: functionsView,
        filters: "all",
        hasStrip: true,
      },
    ],
    [sampled, { name: "files", title: "Files", render: filesView, filters: "all", hasStrip: true }],
    [sampled, { name: "lines", title: "Lines", render: linesView, filters: "all", hasStrip: true }],
    [sampled, { name: "threads", title: "Threads", render: threadsView, filters: "all" }],
    [
      locks,
      {
        name: "locks",
        title: "Locks",
        render: locksView,
        filters: "tasks and modes",
        hasStrip: true,
      },
    ],
    [paths, { name: "paths", title: "Paths", render: pathsView, filters: "tasks", hasStrip: true }],
  ];
  return views.filter(([present]) => present).map(([, view]) => view);
}

/**
 * @param {View[]} views
 * @param {Route} route
 * @returns {View}
 */
function routedView(views, { view, function: name, file }) {
  if (name)
    return { name: "functions", title: briefName(name), render: functionView, filters: "all" };
  if (file) return { name: "files", title: baseName(file), render: fileView, filters: "all" };
  return views.find((each) => each.name === view) ?? views[0];
}

/**
 * @param {string} id
 * @param {Child[]} children
 */
function fill(id, children) {
  document.getElementById(id)?.replaceChildren(...children.flatMap((child) => child || []));
}

/**
 * A process id means little to a colleague, so its program is named.
 * @param {PageData} data
 */
function profileTitle({ profile: { runs, tasks }, images }) {
  const targets = runs.map(({ target }) => {
    const task = tasks.pid.findIndex((pid, i) => target === `pid ${pid}` && tasks.program[i] >= 0);
    return task < 0 ? target : `${baseName(images[tasks.program[task]].path)} (${target})`;
  });
  return distinctList(targets).join(", ") || "Profile";
}

/** @param {PageData} data */
function showHeading(data) {
  const { profile, before, version } = data;
  const hosts = new Set(profile.runs.map(({ host }) => host));
  const where = hosts.size > 1 ? counted(hosts.size, "host") : [...hosts][0];
  const when = before
    ? `${formatDate(before.start)} → ${formatDate(profile.start)}`
    : formatDate(profile.start);
  fill("title", [profileTitle(data)]);
  fill("subtitle", [[where, when].filter(Boolean).join(" · ")]);
  fill("version", [version]);
}

/** @param {Model} model */
function render(model) {
  const route = currentRoute();
  const views = viewsOf(model.data);
  const view = routedView(views, { view: model.data.opening, ...route });
  const focused = document.activeElement?.id;
  const title = `${view.title} · ${profileTitle(model.data)} · pcprof`;
  const isSameView = document.title === title;
  const warnings = model.data.profile.warnings.length;
  enterPlace(isSameView);
  model.applyFilters(route);
  document.title = title;
  fill(
    "tabs",
    views.map(({ name, title: text }) => {
      const attributes = {
        id: `tab-${name}`,
        href: viewLink({ view: name }),
        "aria-current": name === view.name && "page",
      };
      const badge =
        name === "overview" &&
        warnings > 0 &&
        el("span", { class: "badge", title: counted(warnings, "warning") }, String(warnings));
      return el("a", attributes, text, badge);
    }),
  );
  fill("filters", filterControls(model, view.filters));
  fill("view", [view.hasStrip && timelineCard(model), ...view.render(model)]);
  document.getElementById("flame")?.dispatchEvent(new Event("shown"));
  restorePlace(isSameView);
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

function hideTip() {
  document.querySelector(".tip")?.setAttribute("hidden", "");
}

async function start() {
  const model = new Model(await unpackData());
  history.scrollRestoration = "manual";
  showHeading(model.data);
  followTheme(() => render(model));
  addEventListener("hashchange", () => render(model));
  addEventListener("keydown", handleKey);
  addEventListener("scroll", hideTip, { capture: true });
  document
    .getElementById("help-button")
    ?.addEventListener("click", () => document.querySelector("dialog")?.showModal());
}

// The data comes last in the file, so that this runs even if the file was cut short.
document.getElementById("incomplete")?.remove();
addEventListener("DOMContentLoaded", () => {
  /** @param {string} cause */
  const refuse = (cause) => fill("view", [warningList([`This profile cannot be shown. ${cause}`])]);
  if (document.getElementById("end"))
    start().catch((error) => refuse(`It is damaged, or the browser is too old (${error}).`));
  else refuse("The file is incomplete: copy it again, or have pcreport write it again.");
});
