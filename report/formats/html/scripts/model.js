/* The figures that the views show, worked out from the tree under the reader's filters. */
/* exported Model */

/** @typedef {{id: number, self: number, total: number}} Row */
/** @typedef {Row & {file: number, line: number}} LineRow Its `id` is a function. */
/** @typedef {{program: string, pid: number, user: number, kernel: number}} ProcessRow */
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
    this.weights = new Weights(this.tree, data.profile, this.filterOf(currentRoute()));
  }

  /**
   * @param {Route} route
   * @returns {Filter}
   */
  filterOf({ event, app, program, pid, mode, inlined }) {
    const index = this.eventKeys().indexOf(event ?? "");
    return { event: Math.max(index, 0), app, program, pid, mode, inlined: inlined !== "no" };
  }

  /** A distinct name for each event. */
  eventKeys() {
    const names = this.data.profile.events.map(({ name }) => name);
    return names.map((name, i) => (names.indexOf(name) === i ? name : `${name} (${i + 1})`));
  }

  /** @param {Route} route */
  applyFilters(route) {
    const filter = this.filterOf(route);
    if (JSON.stringify(filter) === JSON.stringify(this.weights.filter)) return;
    this.weights = new Weights(this.tree, this.data.profile, filter);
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

  /**
   * Samples by source line. Lines of inlined code are their own, unless `siteOf` says otherwise.
   * @param {(site: number) => boolean} isWanted
   * @param {(node: number) => number} [siteOf]
   * @returns {LineRow[]}
   */
  lines(isWanted, siteOf = (node) => this.tree.site[node]) {
    const { file, line, function: functions } = this.data.sites;
    /** @type {Map<string, number>} */
    const firstSites = new Map();
    const keys = line.map((number, site) => {
      if (!number || !isWanted(site)) return -1;
      const place = `${file[site]}:${number}`;
      if (!firstSites.has(place)) firstSites.set(place, site);
      return firstSites.get(place) ?? -1;
    });
    const rows = rowsOf(this.weights.sumBy(keys.length, (node) => keys[siteOf(node)]));
    return rows.map((row) => ({
      ...row,
      id: functions[row.id],
      file: file[row.id],
      line: line[row.id],
    }));
  }

  /** @param {number} id */
  linesOfFunction(id) {
    return this.lines(
      (site) => this.data.sites.function[site] === id,
      (node) => this.tree.site[this.weights.shown(node)],
    );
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

  processes() {
    const { counts, tasks } = this.data.profile;
    /** @type {Map<string, ProcessRow>} */
    const processes = new Map();
    for (const row of this.weights.rows) {
      const [image, pid] = [tasks.program[counts.task[row]], tasks.pid[counts.task[row]]];
      const key = `${image} ${pid}`;
      const sums = processes.get(key) ?? {
        program: this.data.images[image].path,
        pid,
        user: 0,
        kernel: 0,
      };
      sums[counts.kernel[row] ? "kernel" : "user"] += this.weights.samplesOf(row);
      processes.set(key, sums);
    }
    return [...processes.values()];
  }

  /**
   * Hottest first.
   * @param {number[]} rows Of the counts.
   */
  applications(rows) {
    const { counts, tasks } = this.data.profile;
    /** @type {Map<string, ApplicationRow>} */
    const applications = new Map();
    for (const row of rows) {
      const app = this.data.images[tasks.app[counts.task[row]]].path;
      const image = this.data.functions.image[this.tree.function[counts.node[row]]];
      const sums = applications.get(app) ?? { app, samples: 0, images: new Map() };
      sums.samples += this.weights.samplesOf(row);
      sums.images.set(image, (sums.images.get(image) ?? 0) + this.weights.samplesOf(row));
      applications.set(app, sums);
    }
    return [...applications.values()].sort((a, b) => b.samples - a.samples);
  }
}
