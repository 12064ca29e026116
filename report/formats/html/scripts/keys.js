/* Keys that work in every view. The flame graph has its own. */
/* exported handleKey */

/**
 * Moves the focus to the first link of the next or previous row of a table.
 * @param {number} step
 */
function stepThroughRows(step) {
  const rows = [...document.querySelectorAll("main .table tbody tr")].filter((row) =>
    row.querySelector("a"),
  );
  const index = rows.findIndex((row) => row.contains(document.activeElement));
  rows[index < 0 ? 0 : index + step]?.querySelector("a")?.focus();
}

/** @param {string} selector */
function clickOn(selector) {
  const element = document.querySelector(selector);
  if (element instanceof HTMLElement) element.click();
}

const NEXT_EVENT = '[id^="event-"][aria-pressed="true"] + button';

/** @type {Record<string, () => void>} */
const KEY_ACTIONS = {
  "/": () => document.getElementById("search")?.focus(),
  "?": () => clickOn("#help-button"),
  t: () => clickOn("#theme"),
  e: () => clickOn(document.querySelector(NEXT_EVENT) ? NEXT_EVENT : "#event-0"),
  n: () => clickOn("#next-match"),
  j: () => stepThroughRows(1),
  k: () => stepThroughRows(-1),
  g: () => document.getElementById("flame")?.focus(),
};

/** @param {KeyboardEvent} event */
function handleKey(event) {
  const { key, target } = event;
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  if (target instanceof HTMLSelectElement || document.querySelector("dialog[open]")) return;
  if (target instanceof HTMLInputElement) {
    if (key === "Escape" && !target.value) target.blur();
    if (target.id !== "search") return;
    if (key !== "Enter" && key !== "ArrowDown") return;
    if (key === "Enter" && document.getElementById("next-match")) KEY_ACTIONS.n();
    else KEY_ACTIONS[document.getElementById("flame") ? "g" : "j"]();
  } else if (/^[1-9]$/.test(key)) clickOn(`#tabs a:nth-child(${key})`);
  else if (Object.hasOwn(KEY_ACTIONS, key)) KEY_ACTIONS[key]();
  else return;
  event.preventDefault();
}
