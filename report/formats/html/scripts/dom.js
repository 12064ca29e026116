/* Building elements. Text only ever enters the page as text nodes and attribute values. */
/* exported el, card, emptyNote, icon, meter, splitMeter, tag, tile, legend, kindLegend */

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined>} Attributes */

/**
 * @template {keyof HTMLElementTagNameMap} Name
 * @param {Name} name
 * @param {Attributes} attributes Those that are false or undefined are left out.
 * @param {Child[]} children
 */
function el(name, attributes = {}, ...children) {
  const element = document.createElement(name);
  for (const [key, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== false) element.setAttribute(key, String(value));
  }
  for (const child of children) if (child) element.append(child);
  return element;
}

/** @param {string} name One of the icons in page.html. */
function icon(name) {
  const icons = /** @type {HTMLTemplateElement} */ (document.getElementById("icons"));
  return icons.content.getElementById(name)?.firstChild?.cloneNode(true);
}

/**
 * @param {string} title
 * @param {Child} aside Shown opposite the title.
 * @param {Child[]} children
 */
function card(title, aside, ...children) {
  const header = el("header", {}, el("h2", {}, title), el("div", { class: "aside" }, aside));
  return el("section", { class: "card", "aria-label": title }, header, ...children);
}

/**
 * One headline figure.
 * @param {string} label
 * @param {string} value
 * @param {Child[]} details
 */
function tile(label, value, ...details) {
  return el(
    "div",
    { class: "tile" },
    el("div", { class: "label" }, label),
    el("div", { class: "value" }, value),
    el("div", { class: "detail" }, ...details),
  );
}

/** @param {Child[]} children */
function emptyNote(...children) {
  return el("p", { class: "empty" }, ...children);
}

/**
 * @param {string} text
 * @param {string} [kind]
 */
function tag(text, kind = "") {
  return el("span", { class: `tag ${kind}` }, text);
}

/** @param {[kind: string, label: string][]} entries */
function legend(entries) {
  const items = entries.map(([kind, label]) => el("span", {}, el("i", { class: kind }), label));
  return el("div", { class: "legend" }, ...items);
}

/** @param {string[]} kinds Modes or states. */
function kindLegend(kinds) {
  return legend(kinds.map((kind) => [kind, capitalised(kind)]));
}

/** @param {[kind: string, fraction: number][]} parts */
function splitMeter(parts) {
  const bars = parts
    .filter(([, fraction]) => fraction > 0)
    .map(([kind, fraction]) => el("i", { class: kind, style: `width:${100 * fraction}%` }));
  return el("span", { class: "meter", "aria-hidden": true }, ...bars);
}

/**
 * @param {number} fraction
 * @param {string} kind
 */
function meter(fraction, kind) {
  return splitMeter([[kind, fraction]]);
}
