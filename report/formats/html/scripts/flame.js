/* A flame graph that answers to the pointer, the keyboard and a search. */
/* exported FlameGraph, flamePreview, flameView, plainFlameGraph */

/** @type {Record<string, [hue: number, saturation: number, label: string]>} */
const IMAGE_COLOURS = {
  program: [20, 90, "Program"],
  library: [42, 82, "Libraries"],
  kernel: [226, 72, "Kernel"],
  source: [178, 45, "Interpreted"],
  jit: [150, 48, "JIT code"],
};

/** The button for the next match visits no more than this many, the widest first. */
const MOST_VISITED_MATCHES = 500;

/**
 * Tells kinds of image apart by hue, and neighbours by a shade that follows the name.
 * @type {FlamePalette}
 */
function imagePalette(box, dark) {
  const [hue, saturation] = IMAGE_COLOURS[box.source.model.imageOf(box.id)?.kind ?? ""] ?? [
    220, 10,
  ];
  let hash = 0;
  for (const letter of box.name.slice(0, 40)) hash = (hash * 31 + letter.charCodeAt(0)) % 1009;
  const [turn, shade] = [(hash % 11) - 5, hash % 7];
  if (box.name.endsWith("(no symbols)")) return `hsl(${hue} ${dark ? 18 : 40}% ${dark ? 27 : 86}%)`;
  if (saturation <= 10) return `hsl(${hue} ${saturation}% ${dark ? 27 : 88}%)`;
  return `hsl(${hue + turn} ${dark ? saturation * 0.68 : saturation}% ${dark ? 31 + shade : 70 + shade}%)`;
}

class FlameGraph {
  /**
   * @param {FlameBox} root
   * @param {FlamePalette} palette
   * @param {(box: FlameBox) => string} describe Its figures.
   */
  constructor(root, palette, describe) {
    this.root = root;
    this.describe = describe;
    const zoom = currentRoute().zoom ?? "";
    this.focus = root.find(zoom);
    this.marked = this.focus;
    /** @type {Route} What else a zoom changes. */
    this.zoomRoute = {};
    /** The row at the top of the window, until the reader scrolls or zooms. */
    this.firstRow = 0;
    /** @type {boolean[] | undefined} */
    this.matches = undefined;
    this.view = new FlameCanvas(palette);
    this.view.element.id = "flame";
    this.status = el("div", { class: "status", "aria-live": "polite" });
    this.found = el("span", { class: "found", role: "status" });
    this.tip = el("div", { class: "tip", hidden: true });
    const lost =
      this.focus.path !== zoom &&
      el(
        "p",
        { class: "lost" },
        `The link's zoom, on ${zoom.split(";").at(-1)}, has no samples here. This is the nearest caller.`,
      );
    this.element = el(
      "div",
      { class: "flame-graph" },
      lost,
      this.status,
      this.view.element,
      this.tip,
    );
    this.listen();
    this.mark(this.focus);
  }

  listen() {
    const { element, canvas } = this.view;
    let width = 0;
    const fit = () => {
      if (element.clientWidth !== width) {
        width = element.clientWidth;
        this.view.layOut(this.focus);
        if (this.focus.parent) this.view.reveal(this.focus, 20);
        else element.scrollTop = this.firstRow * FLAME_ROW;
      }
      this.draw();
    };
    const observer = new ResizeObserver(() => {
      if (element.isConnected) requestAnimationFrame(fit);
      else observer.disconnect();
    });
    observer.observe(element);
    // The graph takes its height at once, so that the page can be scrolled back to where it was.
    element.addEventListener("shown", fit);
    element.addEventListener("scroll", () => this.draw());
    element.addEventListener("focus", () => this.draw());
    element.addEventListener("blur", () => this.draw());
    element.addEventListener("keydown", (event) => this.press(event));
    canvas.addEventListener("mousemove", (event) => this.hover(event));
    canvas.addEventListener("mouseleave", () => (this.tip.hidden = true));
    canvas.addEventListener("click", (event) => this.zoom(this.view.boxAt(event)));
  }

  draw() {
    const active = this.view.element.matches(":focus-visible");
    this.view.draw(this.focus, active ? this.marked : undefined, this.matches);
  }

  /** @param {FlameBox | undefined} box */
  zoom(box) {
    if (box) changeRoute({ ...this.zoomRoute, zoom: box.path });
  }

  /** @param {FlameBox} box */
  mark(box) {
    const { model } = box.source;
    this.marked = box;
    const reset = el("button", { class: "plain" }, "Reset zoom");
    reset.addEventListener("click", () => this.zoom(this.root));
    const parts = [
      functionLink(model, box.id),
      el("span", { class: "figures" }, this.describe(box)),
    ];
    this.status.replaceChildren(...parts, this.found, ...(this.focus.parent ? [reset] : []));
  }

  /** @param {MouseEvent} event */
  hover(event) {
    const box = this.view.boxAt(event);
    this.tip.hidden = !box;
    this.view.canvas.style.cursor = box ? "pointer" : "";
    if (!box) return;
    this.tip.replaceChildren(
      el("div", { class: "code" }, box.name.length > 160 ? fitName(box.name, 160) : box.name),
      el("div", {}, imageLabel(box.source.model, box.id), box.isInlined && tag("inlined")),
      el("div", {}, this.describe(box)),
    );
    const { offsetWidth, offsetHeight } = this.tip;
    const fitsBelow = event.clientY + offsetHeight + 24 < innerHeight;
    this.tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - offsetWidth - 24))}px`;
    this.tip.style.top = `${event.clientY + (fitsBelow ? 18 : -offsetHeight - 10)}px`;
  }

  /** @param {string} key */
  boxTowards(key) {
    const { depth, parent } = this.marked;
    const boxesAt = (/** @type {number} */ row) =>
      (this.view.rows[row] ?? []).map(({ box }) => box);
    const index = boxesAt(depth).indexOf(this.marked);
    if (key === "ArrowUp") return parent;
    if (key === "ArrowLeft") return boxesAt(depth)[index - 1];
    if (key === "ArrowRight") return boxesAt(depth)[index + 1];
    const children = boxesAt(depth + 1).filter((box) => box.parent === this.marked);
    return children.sort((a, b) => b.samples - a.samples)[0];
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "Enter") this.zoom(this.marked);
    else if (event.key === "Escape") this.zoom(this.root);
    else if (event.key === "o") this.status.querySelector(/** @type {"a"} */ ("a.code"))?.click();
    else if (event.key.startsWith("Arrow")) {
      this.mark(this.boxTowards(event.key) ?? this.marked);
      this.view.reveal(this.marked, 2);
      this.draw();
    } else return;
    event.preventDefault();
  }

  /**
   * The share is of the whole graph, since a match may lie above or beside the zoomed box.
   * @param {string} query
   */
  search(query) {
    const { model, weights } = this.root.source;
    const words = queryWords(query);
    const matches = words.length
      ? model.data.functions.name.map(
          (_, id) => id > 0 && holdsEveryWord(functionSearchText(model, id), words),
        )
      : undefined;
    this.matches = matches;
    this.found.replaceChildren();
    if (this.element.isConnected) this.draw();
    if (!matches) return;
    const nodes = weights
      .outermost((id) => matches[id], this.root.nodes)
      .filter((node) => weights.total[node]);
    const inside = this.focus.lineage.some(({ id }) => matches[id])
      ? this.focus.samples
      : weights.totalOf(weights.outermost((id) => matches[id], this.focus.nodes));
    const ofAll = `Matches hold ${formatPercent(weights.totalOf(nodes) / weights.samples)} of all samples`;
    const ofZoom = this.focus.parent
      ? `, and ${formatPercent(inside / this.focus.samples)} of the zoomed box`
      : "";
    const next = el(
      "button",
      { id: "next-match", class: "plain", title: "Zoom to it (n)" },
      "Next match",
    );
    next.addEventListener("click", () => this.zoomToNextMatch(nodes));
    this.found.append(
      el("span", {}, nodes.length ? ofAll + ofZoom : "No match"),
      nodes.length ? next : "",
    );
  }

  /** @param {number[]} nodes */
  zoomToNextMatch(nodes) {
    const { total } = this.root.source.weights;
    const boxes = this.root.boxesOf(
      nodes.sort((a, b) => total[b] - total[a]).slice(0, MOST_VISITED_MATCHES),
    );
    this.zoom(boxes[(boxes.indexOf(this.focus) + 1) % boxes.length]);
  }

  /** @param {(query: string) => void} [alsoSearch] */
  searchBox(alsoSearch) {
    this.search(currentRoute().q ?? "");
    return searchBox("Find functions", (query) => {
      this.search(query);
      alsoSearch?.(query);
    });
  }
}

/**
 * @param {Model} model
 * @param {number[]} nodes The root's, all of one function.
 */
function plainFlameGraph(model, nodes) {
  const { weights } = model;
  const root = new FlameBox({ model, weights }, model.tree.function[nodes[0]], nodes);
  return new FlameGraph(root, imagePalette, ({ samples, selfSamples }) => {
    const [total, self] = [samples, selfSamples].map((part) =>
      formatPercent(part / weights.samples),
    );
    return `${total} total · ${self} self · ${weights.describe(samples)}`;
  });
}

/** @param {Model} model */
function imageLegend(model) {
  const kinds = new Set(model.data.images.map(({ kind }) => String(kind)));
  const present = Object.entries(IMAGE_COLOURS).filter(([kind]) => kinds.has(kind));
  return legend(present.map(([kind, [, , label]]) => [`image-${kind}`, label]));
}

/**
 * The overview's part of the graph, from where it first branches. A click opens the whole graph.
 * @param {Model} model
 */
function flamePreview(model) {
  const graph = plainFlameGraph(model, [0]);
  const whole = el("a", { href: viewLink({ view: "flame" }) }, "Whole graph →");
  graph.firstRow = graph.root.trunkEnd.depth;
  graph.zoomRoute = { view: "flame" };
  graph.element.classList.add("preview");
  return card(
    "Flame graph",
    el("div", { class: "controls" }, imageLegend(model), whole),
    graph.element,
  );
}

/** @param {Model} model */
function flameView(model) {
  if (!model.weights.samples)
    return [card("Flame graph", null, emptyNote("No samples pass the filters."))];
  const graph = plainFlameGraph(model, [0]);
  const aside = el("div", { class: "controls" }, imageLegend(model), graph.searchBox());
  graph.element.classList.add("tall");
  return [
    hiddenNote(model),
    card("Flame graph", aside, !model.hasStacks && noStacksNote(model), graph.element),
  ];
}
