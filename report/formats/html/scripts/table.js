/* Sortable, searchable tables that build only the rows on show. */
/* exported amountColumn, countColumn, dataTable, nestedItem, searchableCard, shareColumn,
   textColumn */

/**
 * @template T
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: T) => number | string} value To sort by.
 * @property {(row: T) => string} [searched]
 * @property {(row: T, shown: T[]) => Child} cell `shown` holds all the rows on show.
 * @property {string} kind A CSS class: "number" and "share" are numeric.
 * @property {string} [width]
 * @property {string} [help]
 */

/**
 * @template T
 * @typedef {object} TableSpec
 * @property {Column<T>[]} columns
 * @property {T[]} rows
 * @property {string} sort The title of the column to sort by at first.
 * @property {number} limit How many rows to show at first.
 * @property {boolean} [fixed] It has no button to show more rows.
 * @property {boolean} [routed] The sort is kept in the route.
 * @property {(row: T, words: string[]) => Child} [below] Goes under the row, across the table.
 */

/**
 * @template T
 * @param {string} title
 * @param {(row: T) => string} value
 * @param {Column<T>["cell"]} cell
 * @param {string} [width]
 * @returns {Column<T>}
 */
function textColumn(title, value, cell, width) {
  return { title, value, cell, width, kind: "text", searched: value };
}

/**
 * @template T
 * @param {string} title
 * @param {(row: T) => number | null | undefined} value Not measured, unless a number.
 * @param {(value: number) => string} [format]
 * @returns {Column<T>}
 */
function countColumn(title, value, format = formatCount) {
  /** @param {T} row */
  const cell = (row) => {
    const number = value(row);
    return typeof number === "number" ? format(number) : el("span", { title: "Not measured" }, "–");
  };
  const width = `${Math.max(5.5, 2.4 + 0.47 * title.length)}rem`;
  return { title, value: (row) => value(row) ?? -1, cell, width, kind: "number" };
}

/**
 * Samples or, if they are of elapsed time, that time.
 * @template T
 * @param {Model} model
 * @param {(row: T) => number} samples
 * @param {string} [title]
 * @returns {Column<T>}
 */
function amountColumn({ weights }, samples, title) {
  if (!isWallClock(weights.event)) return countColumn(title ?? "Samples", samples);
  return countColumn(title ?? "Time", samples, (value) => (value ? weights.describe(value) : "0"));
}

/**
 * A percentage with its bar.
 * @template T
 * @param {string} title
 * @param {(row: T) => number} samples
 * @param {number} whole
 * @param {(row: T) => string} colour
 * @returns {Column<T>}
 */
function shareColumn(title, samples, whole, colour) {
  /** @param {T} row */
  const cell = (row) => {
    const share = shareOf(samples(row), whole);
    const figure = el("b", { class: share ? undefined : "muted" }, formatPercent(share));
    return el("div", {}, figure, meter(share, colour(row)));
  };
  return { title, value: samples, cell, kind: "share" };
}

/**
 * @template T
 * @param {T[]} rows
 * @param {Column<T>} column
 * @param {boolean} descending
 */
function sortedRows(rows, column, descending) {
  const sign = descending ? -1 : 1;
  return rows
    .map((row) => ({ row, key: column.value(row) }))
    .sort((a, b) => (a.key < b.key ? -sign : a.key > b.key ? sign : 0))
    .map(({ row }) => row);
}

/** @template T */
class DataTable {
  /** @param {TableSpec<T>} spec */
  constructor(spec) {
    const route = spec.routed ? currentRoute() : {};
    const titled = (/** @type {string | undefined} */ wanted) =>
      spec.columns.find(({ title }) => title === wanted);
    this.spec = spec;
    this.state = tableState(spec.columns.map(({ title }) => title).join());
    this.column =
      titled(spec.routed ? route.sort : this.state.sort) ?? titled(spec.sort) ?? spec.columns[0];
    this.reversed = Boolean(spec.routed ? route.reverse : this.state.reversed);
    this.words = queryWords(route.q ?? "");
    this.headings = spec.columns.map((column) => this.heading(column));
    this.body = el("tbody");
    this.footer = el("footer");
    const table = el("table", {}, el("thead", {}, el("tr", {}, ...this.headings)), this.body);
    this.element = el("div", { class: "table" }, table, this.footer);
    this.sorted = this.sort();
    this.fill();
  }

  /** @param {Column<T>} column */
  heading(column) {
    const button = el("button", { title: column.help }, column.title);
    button.addEventListener("click", () => {
      this.reversed = column === this.column && !this.reversed;
      this.column = column;
      Object.assign(this.state, { sort: column.title, reversed: this.reversed });
      if (this.spec.routed) amendRoute({ sort: column.title, reverse: this.reversed ? "1" : "" });
      this.sorted = this.sort();
      this.fill();
    });
    const style = column.width && `width:${column.width}`;
    return el("th", { class: column.kind, scope: "col", style }, button);
  }

  sort() {
    const descending = (this.column.kind !== "text") !== this.reversed;
    this.headings.forEach((heading, i) => {
      const order = descending ? "descending" : "ascending";
      heading.setAttribute("aria-sort", this.spec.columns[i] === this.column ? order : "none");
    });
    return sortedRows(this.spec.rows, this.column, descending);
  }

  /** @param {string} query */
  search(query) {
    this.words = queryWords(query);
    this.state.limit = undefined;
    this.fill();
  }

  get limit() {
    return this.state.limit ?? this.spec.limit;
  }

  matches() {
    const { words, spec } = this;
    if (!words.length) return this.sorted;
    return this.sorted.filter((row) =>
      holdsEveryWord(spec.columns.map(({ searched }) => searched?.(row) ?? "").join("\n"), words),
    );
  }

  fill() {
    const { columns, below, fixed } = this.spec;
    const rows = this.matches();
    const name = columns.find(({ kind, width }) => kind === "text" && !width);
    this.body.replaceChildren();
    const shown = rows.slice(0, this.limit);
    for (const row of shown) {
      const cells = columns.map((column) =>
        el(
          "td",
          { class: column === name ? "text name" : column.kind, "data-title": column.title },
          column.cell(row, shown),
        ),
      );
      const extra = below?.(row, this.words);
      this.body.append(el("tr", {}, ...cells));
      if (extra)
        this.body.append(
          el("tr", { class: "below" }, el("td", { colspan: columns.length }, extra)),
        );
    }
    this.footer.replaceChildren();
    if (!rows.length)
      this.footer.append(
        emptyNote(this.words.length ? "Nothing matches." : "Nothing passes the filters."),
      );
    if (rows.length > this.limit && !fixed) this.footer.append(this.moreButton(rows.length));
  }

  /** @param {number} count */
  moreButton(count) {
    const text = `Show more (${formatCount(this.limit)} of ${formatCount(count)})`;
    const button = el("button", { class: "more" }, text);
    button.addEventListener("click", () => {
      const next = this.body.children.length;
      this.state.limit = 3 * this.limit;
      this.fill();
      this.body.children[next].querySelector("a")?.focus({ preventScroll: true });
    });
    return button;
  }
}

/**
 * @template T
 * @param {TableSpec<T>} spec
 */
function dataTable(spec) {
  return new DataTable(spec).element;
}

/**
 * A view's main table.
 * @template T
 * @param {string} title
 * @param {Omit<TableSpec<T>, "limit">} spec
 */
function searchableCard(title, spec) {
  const table = new DataTable({ ...spec, limit: 100, routed: true });
  return card(
    title,
    searchBox("Search", (query) => table.search(query)),
    table.element,
  );
}

/**
 * A line of a list that sits under a table's row.
 * @param {number} share
 * @param {string} colour
 * @param {Child} name
 * @param {string} figure
 */
function nestedItem(share, colour, name, figure) {
  return el(
    "li",
    {},
    el("b", {}, formatPercent(share)),
    meter(share, colour),
    name,
    el("span", {}, figure),
  );
}
