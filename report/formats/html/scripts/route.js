/* Everything that is on show is in the URL's fragment, so links can be shared and Back works. */
/* exported amendRoute, changeRoute, choice, currentRoute, routeButton, viewLink */

/** @typedef {Record<string, string | undefined>} Route */

/** These follow the reader from view to view. */
const FILTER_KEYS =
  "event since until window app program pid tid thread command state mode idle inlined".split(" ");

/** @returns {Route} */
function currentRoute() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

/** @param {Route} route */
function routeFragment(route) {
  const parameters = new URLSearchParams();
  for (const [key, value] of Object.entries(route)) if (value) parameters.set(key, value);
  // An empty fragment would make the browser scroll to the top.
  return `#${String(parameters) || "start"}`;
}

/**
 * The fragment of the present view with some changes.
 * @param {Route} changes
 */
function routeWith(changes) {
  return routeFragment({ ...currentRoute(), ...changes });
}

/**
 * The fragment of another view under the present filters.
 * @param {Route} view
 */
function viewLink(view) {
  const route = currentRoute();
  const filters = FILTER_KEYS.filter((key) => !(key in view)).map((key) => [key, route[key]]);
  return routeFragment({ ...view, ...Object.fromEntries(filters) });
}

/**
 * A step that Back undoes.
 * @param {Route} changes
 */
function changeRoute(changes) {
  location.hash = routeWith(changes);
}

/**
 * @param {unknown} state
 * @param {string} address
 */
function replaceHistory(state, address) {
  try {
    history.replaceState(state, "", address);
  } catch (error) {
    // Browsers limit how often this may be called. The view is right even if the address lags.
    if (!(error instanceof DOMException)) throw error;
  }
}

/**
 * Records what the view has already done, with no step in the history.
 * @param {Route} changes
 */
function amendRoute(changes) {
  replaceHistory(history.state, routeWith(changes));
}

/**
 * @param {string} id
 * @param {string} text
 * @param {Route} changes
 */
function routeButton(id, text, changes) {
  const button = el("button", { id, class: "plain" }, text);
  button.addEventListener("click", () => changeRoute(changes));
  return button;
}

/**
 * A row of buttons that set one key of the route.
 * @param {string} label
 * @param {string} key
 * @param {[value: string, text: string][]} options The first is the default.
 */
function choice(label, key, options) {
  const [chosen] = options.find(([value]) => value === currentRoute()[key]) ?? options[0];
  const buttons = options.map(([value, text], index) => {
    const button = el(
      "button",
      { id: `${key}-${index}`, "aria-pressed": String(value === chosen) },
      text,
    );
    button.addEventListener("click", () => changeRoute({ [key]: index ? value : undefined }));
    return button;
  });
  return el("div", { class: "choice", role: "group", "aria-label": label }, ...buttons);
}
