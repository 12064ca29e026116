/*
 * The boxes of a flame graph. A box merges the tree's nodes that one path of functions reaches, and
 * works out its children only when they are first wanted, so the cost follows what is on screen.
 */
/* exported FlameBox */

const LONGEST_STEP = 60;

/**
 * @typedef {object} FlameSource
 * @property {Model} model
 * @property {Weights} weights They give the widths.
 */

class FlameBox {
  /**
   * @param {FlameSource} source
   * @param {number} id A function.
   * @param {number[]} nodes
   * @param {FlameBox} [parent]
   */
  constructor(source, id, nodes, parent) {
    this.source = source;
    this.id = id;
    this.nodes = nodes;
    this.parent = parent;
    this.name = source.model.data.functions.name[id];
    this.samples = source.weights.totalOf(nodes);
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    /** The samples to its left in the graph. */
    this.offset = 0;
    /** @type {FlameBox[] | undefined} The children, once they have been worked out. */
    this.known = undefined;
  }

  /** In the order of their names, so that two graphs of one program look alike. */
  get children() {
    if (this.known) return this.known;
    const boxes = [...this.childNodes()].map(
      ([id, nodes]) => new FlameBox(this.source, id, nodes, this),
    );
    this.known = boxes.filter(({ samples }) => samples).sort((a, b) => (a.name < b.name ? -1 : 1));
    let offset = this.offset;
    for (const child of this.known) {
      child.offset = offset;
      offset += child.samples;
    }
    return this.known;
  }

  childNodes() {
    const { weights } = this.source;
    const { end, function: functions } = weights.tree;
    /** @type {Map<number, number[]>} */
    const groups = new Map();
    for (const parent of this.nodes) {
      for (let node = parent + 1; node < end[parent];) {
        const shown = weights.shown(node) === node;
        if (shown) addToGroup(groups, functions[node], node);
        node = shown ? end[node] : node + 1;
      }
    }
    return groups;
  }

  get selfSamples() {
    return this.samples - sumOf(this.children.map(({ samples }) => samples));
  }

  get isInlined() {
    return this.nodes.every((node) => this.source.weights.tree.host[node] !== node);
  }

  /** The deepest descendant that has most of this box's samples. */
  get trunkEnd() {
    /** @type {FlameBox} */
    let box = this;
    for (;;) {
      const next = box.children.find(({ samples }) => samples > 0.9 * this.samples);
      if (!next) return box;
      box = next;
    }
  }

  /** From the root to this box. */
  get lineage() {
    const boxes = [];
    for (let box = /** @type {FlameBox | undefined} */ (this); box; box = box.parent)
      boxes.push(box);
    return boxes.reverse();
  }

  /**
   * What stands for this box in a link. It is made from the name, so that it means the same in a
   * new recording. A long name is shortened and given a hash.
   */
  get step() {
    const { model } = this.source;
    const hasTwin = this.parent?.children.some((box) => box !== this && box.name === this.name);
    const text = hasTwin ? `${this.name}@${model.imageOf(this.id)?.path ?? ""}` : this.name;
    if (text.length <= LONGEST_STEP && !text.includes(";")) return text;
    let hash = 0;
    for (let i = 0; i < text.length; i++) hash = (Math.imul(hash, 31) + text.charCodeAt(i)) >>> 0;
    return `${fitName(this.name, LONGEST_STEP / 2).replaceAll(";", "")}~${hash.toString(36)}`;
  }

  /** Names the box for `find`. */
  get path() {
    return this.lineage
      .slice(1)
      .map(({ step }) => step)
      .join(";");
  }

  /**
   * The descendant at a path, or the nearest to it that these samples reach.
   * @param {string} path
   */
  find(path) {
    /** @type {FlameBox} */
    let box = this;
    for (const step of path.split(";")) {
      const child = box.children.find(
        (each) => (step.includes("~") || step.startsWith(each.name)) && each.step === step,
      );
      if (!child) break;
      box = child;
    }
    return box;
  }

  /**
   * The descendants that hold some nodes, the widest first.
   * @param {number[]} nodes Shown ones, with samples, at or beneath this box's.
   */
  boxesOf(nodes) {
    const { weights } = this.source;
    const own = new Set(this.nodes);
    const boxes = nodes.map((start) => {
      const ids = [];
      for (let node = start; !own.has(node); node = weights.shown(weights.tree.parent[node]))
        ids.push(weights.tree.function[node]);
      return ids.reduceRight(
        (box, id) => box.children.find((child) => child.id === id) ?? box,
        /** @type {FlameBox} */ (this),
      );
    });
    return [...new Set(boxes)].sort((a, b) => b.samples - a.samples);
  }
}
