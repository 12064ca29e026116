/*
 * Where the reader was in each step of the history: how far the page and its panes were scrolled,
 * and how each table was sorted and unfolded. Back returns there, and a redraw stays there.
 */
/* exported enterPlace, restorePlace, tableState */

/** @typedef {{limit?: number, sort?: string, reversed?: boolean}} TableState */
/** @typedef {{top: number, panes?: number[], tables: Map<string, TableState>}} Place */

const SCROLLING_PANES = ".source, .flame";

/** @type {Map<number, Place>} */
const places = new Map();
/** @type {Place} */
let place = { top: 0, tables: new Map() };
let tablesMade = 0;

/**
 * Call it while the view that is being left is still on show.
 * @param {boolean} isSameView
 */
function enterPlace(isSameView) {
  place.top = scrollY;
  place.panes = [...document.querySelectorAll(SCROLLING_PANES)].map((pane) => pane.scrollTop);
  tablesMade = 0;
  const known = places.get(history.state?.place);
  place =
    known ??
    (isSameView
      ? { top: place.top, tables: structuredClone(place.tables) }
      : { top: 0, tables: new Map() });
  if (known) return;
  const id = Math.random();
  places.set(id, place);
  replaceHistory({ place: id }, location.href);
}

/**
 * The state of the next table of this view, which the table changes in place.
 * @param {string} shape Its columns. A filter may remove a table, and the next must not inherit its
 *   state.
 */
function tableState(shape) {
  const key = `${tablesMade++} ${shape}`;
  const state = place.tables.get(key) ?? {};
  place.tables.set(key, state);
  return state;
}

/**
 * Brings the hottest line, or the one that the link names, to the middle of its pane.
 * @param {boolean} inWindow Whether the page may scroll too.
 */
function revealTargetLine(inWindow) {
  for (const pane of document.querySelectorAll(".source")) {
    const line = pane.querySelector(".target");
    if (line instanceof HTMLElement) pane.scrollTop = line.offsetTop - pane.clientHeight / 2;
  }
  const bottom = document.querySelector(".target")?.getBoundingClientRect().bottom ?? 0;
  if (inWindow && bottom > innerHeight) scrollBy(0, bottom - 0.7 * innerHeight);
}

/** @param {boolean} isSameView */
function restorePlace(isSameView) {
  const { top, panes } = place;
  scrollTo(0, top);
  if (panes)
    document.querySelectorAll(SCROLLING_PANES).forEach((pane, i) => (pane.scrollTop = panes[i]));
  else revealTargetLine(!isSameView && Boolean(currentRoute().line));
}
