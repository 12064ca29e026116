/*
 * The stack tree. Nodes are in preorder, so a node's descendants are the nodes after it, up to its
 * `end`. That makes every total one pass over an array.
 */
/* exported StackTree, Weights */

class StackTree {
  /** @param {PageData} data */
  constructor(data) {
    const { up, site } = data.nodes;
    this.size = up.length;
    this.site = site;
    this.parent = new Int32Array(this.size);
    this.end = new Int32Array(this.size);
    this.function = new Int32Array(this.size);
    /** The nearest node, itself included, that is a real call and not an inlined one. */
    this.host = new Int32Array(this.size);
    for (let node = 0; node < this.size; node++) {
      this.parent[node] = node - up[node];
      this.function[node] = data.sites.function[site[node]];
      this.host[node] = data.sites.inlined[site[node]] ? this.host[this.parent[node]] : node;
    }
    for (let node = this.size - 1; node >= 0; node--) {
      this.end[node] ||= node + 1;
      this.end[this.parent[node]] ||= this.end[node];
    }
  }
}

/** @typedef {{self: Float64Array, total: Float64Array}} Sums */

/**
 * The samples of one profile that pass a filter, laid over the tree. Where periods vary, a sample
 * counts for more or less than one, in proportion to its period.
 */
class Weights {
  /**
   * @param {Model} model
   * @param {Profile} profile
   * @param {Filter} filter
   */
  constructor(model, profile, filter) {
    const { data, tree } = model;
    const { counts, tasks } = profile;
    this.tree = tree;
    this.filter = filter;
    this.event = profile.events[filter.event];
    /** Turns a weight into samples. */
    this.scale = this.event?.weight ? this.event.samples / this.event.weight : 1;
    /** The events, or nanoseconds, that one sample stands for. */
    this.period = this.event?.period ? this.event.period / this.event.samples : this.event?.count;
    /** @type {ArrayLike<number>} */
    this.weight = hasRange(filter) ? model.timesOf(profile).weightsWithin(filter) : counts.weight;
    /** The rows of the profile's counts that pass. */
    this.rows = wantedCounts(data, profile, filter).filter((row) => this.weight[row]);
    this.self = new Float64Array(tree.size);
    this.byTask = {
      samples: new Float64Array(tasks.pid.length),
      kernel: new Float64Array(tasks.pid.length),
    };
    for (const row of this.rows) {
      const samples = this.samplesOf(row);
      this.self[counts.node[row]] += samples;
      this.byTask.samples[counts.task[row]] += samples;
      if (counts.kernel[row]) this.byTask.kernel[counts.task[row]] += samples;
    }
    this.total = this.self.slice();
    for (let node = tree.size - 1; node > 0; node--)
      this.total[tree.parent[node]] += this.total[node];
    this.samples = this.total[0];
  }

  /** @param {number} row Of the counts. */
  samplesOf(row) {
    return this.weight[row] * this.scale;
  }

  /**
   * Some samples in words: as time, if they are of elapsed time.
   * @param {number} samples
   */
  describe(samples) {
    return isWallClock(this.event)
      ? formatDuration(samples * this.period)
      : counted(samples, "sample");
  }

  /**
   * The node that is shown for this one: its host, if inlined functions are folded into those.
   * @param {number} node
   */
  shown(node) {
    return this.filter.inlined ? node : this.tree.host[node];
  }

  /**
   * Adds the samples up by key. A stack counts once towards a total, however often it has the key.
   * @param {number} keyCount
   * @param {(node: number) => number} keyOf Or -1 to leave the node out.
   * @returns {Sums}
   */
  sumBy(keyCount, keyOf) {
    const self = new Float64Array(keyCount);
    const total = new Float64Array(keyCount);
    const countedUntil = new Int32Array(keyCount);
    for (let node = 1; node < this.tree.size; node++) {
      const key = this.total[node] ? keyOf(node) : -1;
      if (key < 0) continue;
      self[key] += this.self[node];
      if (node < countedUntil[key]) continue;
      total[key] += this.total[node];
      countedUntil[key] = this.tree.end[node];
    }
    return { self, total };
  }

  /**
   * The shown nodes of the wanted functions, other than those beneath one another.
   * @param {(id: number) => boolean} isWanted
   * @param {number[]} [roots] Where to look.
   */
  outermost(isWanted, roots = [0]) {
    const { end, function: functions } = this.tree;
    const found = [];
    for (const root of roots) {
      for (let node = root; node < end[root];) {
        const matches = this.shown(node) === node && isWanted(functions[node]);
        if (matches) found.push(node);
        node = matches || !this.total[node] ? end[node] : node + 1;
      }
    }
    return found;
  }

  /** @param {number[]} nodes None of them beneath another. */
  totalOf(nodes) {
    return nodes.reduce((sum, node) => sum + this.total[node], 0);
  }
}
