/* Draws the boxes of a flame graph, callers above callees, and finds the box at a point. */
/* exported FlameCanvas */

const FLAME_ROW = 20;
const NARROWEST_BOX = 0.5;
const NARROWEST_LABEL = 30;

/** @typedef {{box: FlameBox, x: number, width: number}} PlacedBox */
/** @typedef {(box: FlameBox, dark: boolean) => string} FlamePalette */

class FlameCanvas {
  /** @param {FlamePalette} palette */
  constructor(palette) {
    this.palette = palette;
    /** @type {PlacedBox[][]} */
    this.rows = [];
    // The canvas covers only the window onto the graph: a deep one would outgrow any canvas.
    this.canvas = el("canvas");
    this.sheet = el("div", {}, this.canvas);
    this.element = el("div", { class: "flame", tabindex: 0, role: "application" }, this.sheet);
    this.element.setAttribute("aria-label", "Flame graph. Arrow keys move, Enter zooms.");
  }

  /** @param {FlameBox} focus It and its ancestors fill the width. */
  layOut(focus) {
    const width = this.element.clientWidth;
    const scale = width / focus.samples;
    this.rows = focus.lineage.map((box) => [{ box, x: 0, width }]);
    for (let boxes = [focus]; ;) {
      boxes = boxes.flatMap(({ children }) =>
        children.filter((box) => box.samples * scale >= NARROWEST_BOX),
      );
      if (!boxes.length) break;
      this.rows.push(
        boxes.map((box) => ({
          box,
          x: (box.offset - focus.offset) * scale,
          width: box.samples * scale,
        })),
      );
    }
    this.sheet.style.height = `${this.rows.length * FLAME_ROW}px`;
  }

  /** @param {MouseEvent} event */
  boxAt({ offsetX, offsetY }) {
    const row = this.rows[Math.floor((offsetY + this.element.scrollTop) / FLAME_ROW)];
    return row?.find(({ x, width }) => offsetX >= x && offsetX < x + width)?.box;
  }

  /**
   * Scrolls no more than it takes to show a box and some rows beneath it.
   * @param {FlameBox} box
   * @param {number} rowsBelow
   */
  reveal(box, rowsBelow) {
    const { scrollTop, clientHeight } = this.element;
    const least = (box.depth + 1 + rowsBelow) * FLAME_ROW - clientHeight;
    this.element.scrollTop = Math.min(Math.max(scrollTop, least), (box.depth - 2) * FLAME_ROW);
  }

  /**
   * @param {FlameBox} focus
   * @param {FlameBox | undefined} marked
   * @param {boolean[] | undefined} matches By function, during a search.
   */
  draw(focus, marked, matches) {
    const style = getComputedStyle(this.element);
    const context = this.clearedContext(style);
    const { scrollTop, clientHeight } = this.element;
    const dark = style.colorScheme === "dark";
    const letter = context.measureText("m").width;
    const first = Math.max(0, Math.floor(scrollTop / FLAME_ROW));
    context.strokeStyle = style.color;
    for (const { box, x, width } of this.rows
      .slice(first, first + clientHeight / FLAME_ROW + 2)
      .flat()) {
      const y = Math.round(box.depth * FLAME_ROW - scrollTop);
      const matched = matches?.[box.id];
      const faded = box.depth < focus.depth || (matches && !matched);
      context.globalAlpha = faded ? 0.35 : 1;
      context.fillStyle = matched ? style.getPropertyValue("--match") : this.palette(box, dark);
      context.beginPath();
      context.roundRect(x, y, width > 3 ? width - 1 : width, FLAME_ROW - 1, width > 8 ? 2 : 0);
      context.fill();
      context.globalAlpha = faded ? 0.7 : 1;
      if (box === marked)
        context.strokeRect(x + 0.75, y + 0.75, Math.max(width - 2.5, 1), FLAME_ROW - 2.5);
      if (width < NARROWEST_LABEL) continue;
      context.fillStyle = style.color;
      context.fillText(fitName(box.name, Math.floor((width - 9) / letter)), x + 5, y + 13.5);
    }
  }

  /** @param {CSSStyleDeclaration} style */
  clearedContext(style) {
    const width = this.element.clientWidth;
    const height = Math.min(this.element.clientHeight, this.rows.length * FLAME_ROW);
    this.canvas.width = width * devicePixelRatio;
    this.canvas.height = height * devicePixelRatio;
    this.canvas.style.height = `${height}px`;
    const context = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = `${style.fontSize} ${style.fontFamily}`;
    context.lineWidth = 1.5;
    return context;
  }
}
