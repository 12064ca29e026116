/* Starts the page, and shows the view that the route names. */

/**
 * @typedef {object} View
 * @property {string} name
 * @property {string} title
 * @property {(model: Model) => Child[]} render
 * @property {"all" | "event" | "none"} filters
 */

/**
 * The views that this profile has; the first is where the page opens.
 * @param {PageData} data
 */
function viewsOf({ before, locks, paths, profile }) {
  const sampled = profile.counts.node.length > 0;
  /** @type {[unknown, View][]} */
  const views = [
    [before, { name: "compare", title: "Compare", render: compareView, filters: "event" }],
    [
      true,
      {
        name: "overview",
        title: "Overview",
        render: overviewView,
        filters: sampled ? "all" : "none",
      },
    ],
    [sampled, { name: "flame", title: "Flame graph", render: flameView, filters: "all" }],
    [sampled, { name: "functions", title: "Functions", render: functionsView, filters: "all" }],
    [sampled, { name: "files", title: "Files", render: filesView, filters: "all" }],
    [sampled, { name: "lines", title: "Lines", render: linesView, filters: "all" }],
    [locks, { name: "locks", title: "Locks", render: locksView, filters: "none" }],
    [paths, { name: "paths", title: "Paths", render: pathsView, filters: "none" }],
  ];
  return views.filter(([present]) => present).map(([, view]) => view);
}

/**
 * @param {View[]} views
 * @param {Route} route
 * @returns {View}
 */
function routedView(views, { view, function: name, file }) {
  if (name) return { name: "functions", title: name, render: functionView, filters: "all" };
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
    const task = tasks.pid.findIndex((pid) => target === `pid ${pid}`);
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

/** Brings the hottest line, or the one that the link names, to the middle of its pane. */
function revealTargetLine() {
  for (const pane of document.querySelectorAll(".source")) {
    const line = pane.querySelector(".target");
    if (line instanceof HTMLElement) pane.scrollTop = line.offsetTop - pane.clientHeight / 2;
  }
}

/** @param {Model} model */
function render(model) {
  const route = currentRoute();
  const views = viewsOf(model.data);
  const view = routedView(views, { view: model.data.opening, ...route });
  const focused = document.activeElement?.id;
  const title = `${view.title} · ${profileTitle(model.data)} · pcprof`;
  const top = document.title === title ? scrollY : 0;
  const warnings = model.data.profile.warnings.length;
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
  fill("view", view.render(model));
  revealTargetLine();
  scrollTo(0, top);
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

/** @param {() => void} redraw */
function followTheme(redraw) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const { dataset } = document.documentElement;
  /** @param {boolean} dark */
  const apply = (dark) => {
    dataset.theme = dark ? "dark" : "light";
    redraw();
  };
  system.addEventListener("change", () => apply(system.matches));
  document
    .getElementById("theme")
    ?.addEventListener("click", () => apply(dataset.theme !== "dark"));
  apply(system.matches);
}

async function start() {
  const model = new Model(await unpackData());
  showHeading(model.data);
  followTheme(() => render(model));
  addEventListener("hashchange", () => render(model));
  addEventListener("keydown", handleKey);
  document
    .getElementById("help-button")
    ?.addEventListener("click", () => document.querySelector("dialog")?.showModal());
}

start().catch((error) => {
  const advice = "The file may be incomplete, or the browser older than 2023.";
  fill("view", [warningList([`This profile cannot be shown. ${advice} (${error})`])]);
});
