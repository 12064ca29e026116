/* Sortable, searchable tables that build only the rows on show. */
/* exported countColumn, dataTable, searchBox, searchableCard, shareColumn, textColumn */

/**
 * @template T
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: T) => number | string} value To sort by; text is also searched.
 * @property {(row: T) => Child} cell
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
 * @property {boolean} [fixed] No more rows are offered.
 * @property {boolean} [routed] The sort is kept in the route.
 * @property {(row: T) => Child} [below] Goes under the row, across the table.
 */

/**
 * @template T
 * @param {string} title
 * @param {(row: T) => string} value
 * @param {(row: T) => Child} cell
 * @param {string} [width]
 * @returns {Column<T>}
 */
function textColumn(title, value, cell, width) {
  return { title, value, cell, width, kind: "text" };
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
    this.column = titled(route.sort) ?? titled(spec.sort) ?? spec.columns[0];
    this.reversed = Boolean(route.reverse);
    this.limit = spec.limit;
    this.query = (route.q ?? "").toLowerCase();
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
    this.query = query.toLowerCase();
    this.limit = this.spec.limit;
    this.fill();
  }

  /** The rows that hold every word of the query. */
  matches() {
    const words = this.query.split(" ").filter(Boolean);
    const columns = this.spec.columns.filter(({ kind }) => kind === "text");
    if (!words.length) return this.sorted;
    return this.sorted.filter((row) => {
      const text = columns
        .map(({ value }) => value(row))
        .join(" ")
        .toLowerCase();
      return words.every((word) => text.includes(word));
    });
  }

  fill() {
    const { columns, below, fixed } = this.spec;
    const rows = this.matches();
    this.body.replaceChildren();
    for (const row of rows.slice(0, this.limit)) {
      const cells = columns.map(({ kind, cell }) => el("td", { class: kind }, cell(row)));
      const extra = below?.(row);
      this.body.append(el("tr", {}, ...cells));
      if (extra)
        this.body.append(
          el("tr", { class: "below" }, el("td", { colspan: columns.length }, extra)),
        );
    }
    this.footer.replaceChildren();
    if (!rows.length)
      this.footer.append(emptyNote(this.query ? "Nothing matches." : "No samples."));
    if (rows.length > this.limit && !fixed) this.footer.append(this.moreButton(rows.length));
  }

  /** @param {number} count */
  moreButton(count) {
    const text = `Show more (${formatCount(this.limit)} of ${formatCount(count)})`;
    const button = el("button", { class: "more" }, text);
    button.addEventListener("click", () => {
      const next = this.body.children.length;
      this.limit *= 3;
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
 * @param {string} label
 * @param {(query: string) => void} search
 */
function searchBox(label, search) {
  const input = el("input", {
    id: "search",
    type: "search",
    placeholder: label,
    "aria-label": label,
  });
  input.spellcheck = false;
  input.value = currentRoute().q ?? "";
  input.addEventListener("input", () => {
    amendRoute({ q: input.value });
    search(input.value);
  });
  return el("label", { class: "search" }, icon("search-icon"), input, el("kbd", {}, "/"));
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
