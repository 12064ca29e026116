/* The figures that the views show, worked out from the tree under the reader's filters. */
/* exported Model */

/** @typedef {{id: number, self: number, total: number}} Row */
/** @typedef {Row & {file: number, line: number}} LineRow Its `id` is a function. */
/** @typedef {{lines: {id: number, file: number, line: number}[], ofNode: Int32Array}} LineIndex */
/** @typedef {{app: string, samples: number, images: Map<number, number>}} ApplicationRow */

/**
 * The keys that have samples.
 * @param {Sums} sums
 * @returns {Row[]}
 */
function rowsOf({ self, total }) {
  const rows = [];
  for (let id = 0; id < total.length; id++) {
    if (total[id]) rows.push({ id, self: self[id], total: total[id] });
  }
  return rows;
}

class Model {
  /** @param {PageData} data */
  constructor(data) {
    this.data = data;
    this.tree = new StackTree(data);
    this.hasInlined = data.sites.inlined.includes(1);
    this.hasIdle = [data.profile, data.before].some((side) => side?.counts.idle.includes(1));
    /** @type {Map<Profile, Times>} */
    this.times = new Map();
    /** @type {Map<boolean, LineIndex>} By whether inlined functions stand apart. */
    this.lineIndexes = new Map();
    /** @type {Weights} */
    this.weights = new Weights(this, data.profile, filterOf(data, currentRoute()));
  }

  /** @param {Route} route */
  applyFilters(route) {
    const filter = filterOf(this.data, route);
    if (JSON.stringify(filter) === JSON.stringify(this.weights.filter)) return;
    this.weights = new Weights(this, this.data.profile, filter);
  }

  /** @param {Profile} profile */
  timesOf(profile) {
    const times = this.times.get(profile) ?? new Times(profile);
    this.times.set(profile, times);
    return times;
  }

  get hasStacks() {
    return Boolean(this.weights.event?.stacks);
  }

  /**
   * @param {number} id A function.
   * @returns {CodeImage | undefined} None for a label.
   */
  imageOf(id) {
    return this.data.images[this.data.functions.image[id]];
  }

  /**
   * Which colour a function's bars take.
   * @param {number} id
   */
  modeOf(id) {
    return this.imageOf(id)?.kind === "kernel" ? "kernel" : "user";
  }

  /** @param {Weights} weights */
  functionSums(weights) {
    const { function: functions } = this.tree;
    return weights.sumBy(this.data.functions.name.length, (node) => functions[weights.shown(node)]);
  }

  functions() {
    return rowsOf(this.functionSums(this.weights)).filter(({ id }) => this.imageOf(id));
  }

  files() {
    const { file } = this.data.sites;
    return rowsOf(this.weights.sumBy(this.data.files.length, (node) => file[this.tree.site[node]]));
  }

  /** Numbers each line of each function. Two instances of a template have their own lines. */
  get lineIndex() {
    const { tree, weights } = this;
    const { file, line } = this.data.sites;
    const known = this.lineIndexes.get(weights.filter.inlined);
    if (known) return known;
    /** @type {LineIndex} */
    const index = { lines: [], ofNode: new Int32Array(tree.size).fill(-1) };
    /** @type {Map<string, number>} */
    const numbers = new Map();
    for (let node = 1; node < tree.size; node++) {
      const site = tree.site[node];
      if (!line[site]) continue;
      const id = tree.function[weights.shown(node)];
      const key = `${id} ${file[site]} ${line[site]}`;
      if (!numbers.has(key))
        numbers.set(key, index.lines.push({ id, file: file[site], line: line[site] }) - 1);
      index.ofNode[node] = numbers.get(key) ?? -1;
    }
    this.lineIndexes.set(weights.filter.inlined, index);
    return index;
  }

  /**
   * Samples by function and source line.
   * @param {(node: number) => number} [standIn] The node whose line a node's samples go to.
   * @returns {LineRow[]}
   */
  lines(standIn = (node) => node) {
    const { lines, ofNode } = this.lineIndex;
    const sums = this.weights.sumBy(lines.length, (node) => ofNode[standIn(node)]);
    return rowsOf(sums).map(({ id, self, total }) => ({ ...lines[id], self, total }));
  }

  /** @param {number} id */
  linesOfFunction(id) {
    return this.lines((node) => this.weights.shown(node)).filter((row) => row.id === id);
  }

  /**
   * One row for each line, whichever functions it belongs to.
   * @param {number} file
   * @returns {LineRow[]}
   */
  linesOfFile(file) {
    const { sites } = this.data;
    const { site } = this.tree;
    const count = sites.line.reduce(
      (most, line, i) => (sites.file[i] === file ? Math.max(most, line) : most),
      0,
    );
    const sums = this.weights.sumBy(count + 1, (node) =>
      sites.file[site[node]] === file ? sites.line[site[node]] : -1,
    );
    return rowsOf(sums).map((row) => ({ ...row, id: -1, file, line: row.id }));
  }

  /** The samples that -t or --top hides, and those in code with no lines, hidden or not. */
  coverage() {
    const { hiding, line } = this.data.sites;
    const { self } = this.weights;
    let [hidden, lineless] = [0, 0];
    for (let node = 0; node < self.length; node++) {
      const site = this.tree.site[node];
      if (hiding[site]) hidden += self[node];
      if (!line[site] && hiding[site] !== 1) lineless += self[node];
    }
    return { hidden, lineless };
  }

  /**
   * The functions at the other end of this one's calls, with the stacks that hold each call.
   * @param {number} id
   * @param {"callers" | "callees"} direction
   */
  neighbours(id, direction) {
    const { weights, tree } = this;
    const sums = weights.sumBy(this.data.functions.name.length, (node) => {
      if (weights.shown(node) !== node) return -1;
      const callee = tree.function[node];
      const caller = tree.function[weights.shown(tree.parent[node])];
      if (direction === "callers") return callee === id ? caller : -1;
      return caller === id ? callee : -1;
    });
    return rowsOf(sums);
  }

  /**
   * Hottest first.
   * @param {Weights} weights
   */
  applications(weights) {
    const { counts, tasks } = this.data.profile;
    /** @type {ApplicationRow[]} By image. */
    const applications = [];
    for (const row of weights.rows) {
      const app = tasks.app[counts.task[row]];
      const image = this.data.functions.image[this.tree.function[counts.node[row]]];
      const samples = weights.samplesOf(row);
      applications[app] ??= { app: this.data.images[app].path, samples: 0, images: new Map() };
      const sums = applications[app];
      sums.samples += samples;
      sums.images.set(image, (sums.images.get(image) ?? 0) + samples);
    }
    return applications.filter(Boolean).sort((a, b) => b.samples - a.samples);
  }
}
