/*
 * The two sides of a comparison under the filter.
 *
 * The page never judges a change. It has pcreport's verdicts on all the samples and under some
 * single terms. Under any other filter it adds up the figures as pcreport would, and has no verdict.
 */
/* exported Comparison */

/**
 * Ids do not carry over from one recording to the next. So if the old profile has none of those
 * that the filter asks for, both sides go by the names that they have in the new one.
 * @param {PageData} data
 * @param {Profile} before
 * @param {Filter} filter
 */
function filterByNames({ profile: { tasks }, names }, before, filter) {
  const result = { ...filter };
  for (const [id, term] of /** @type {const} */ ([
    ["tid", "thread"],
    ["pid", "command"],
  ])) {
    const ids = filter[id]?.split(",").map(Number);
    if (!ids || before.tasks[id].some((each) => ids.includes(each))) continue;
    const found = tasks[term].flatMap((name, task) =>
      name >= 0 && ids.includes(tasks[id][task]) ? names[name] : [],
    );
    if (!found.length) continue;
    result[id] = undefined;
    result[term] = [...new Set(found)].join(",");
  }
  return result;
}

class ComparedSide {
  /**
   * @param {Model} model
   * @param {Profile} profile
   * @param {SideData} data
   * @param {Filter} filter
   */
  constructor(model, profile, data, filter) {
    this.profile = profile;
    this.data = data;
    this.filter = filter;
    this.weights = new Weights(model, profile, filter);
    /** The runs to average over. As in pcreport, a range of time is not taken for a repeat. */
    this.repeats = hasRange(filter) ? 0 : data.repeats;
  }

  /**
   * The seconds that were recorded within the filter's range.
   * @param {(slice: SideData["slices"][0]) => "none" | "whole" | "overlap"} partOf How much of a
   *   slice that overlaps the range counts.
   */
  seconds(partOf) {
    const { since, until } = this.filter;
    let [within, all] = [0, 0];
    for (const slice of this.data.slices) {
      const overlap = Math.min(slice.end, until) - Math.max(slice.start, since);
      const parts = { none: 0, whole: slice.end - slice.start, overlap };
      all += parts.whole;
      if (overlap > 0) within += parts[partOf(slice)];
    }
    return shareOf(within, all) * this.data.seconds;
  }

  /**
   * What one sample is worth on a basis.
   * @param {Basis} basis
   */
  sampleValue(basis) {
    const { samples, period, byTask } = this.weights;
    const amount = period * this.data.scales[this.filter.event];
    if (basis === "share") return shareOf(100, samples);
    if (basis === "total") return amount / (this.repeats || 1);
    // pcreport leaves out the runs in which nothing is selected, unless they are repeats.
    const runs = new Set(this.profile.tasks.run.filter((_, task) => byTask.samples[task]));
    const seconds = this.seconds(({ run, timed }) => {
      if (!this.repeats && !runs.has(run)) return "none";
      return timed ? "overlap" : "whole";
    });
    return shareOf(amount, seconds);
  }
}

class Comparison {
  /**
   * @param {Model} model
   * @param {Profile} before
   * @param {ComparisonData} data
   */
  constructor(model, before, data) {
    const { profile } = model.data;
    const asked = model.weights.filter;
    const filter = { ...filterByNames(model.data, before, asked), inlined: false };
    // Two stretches of one session have no times in common, so a range can narrow only the new one.
    const sharesTime =
      before.times.first < profile.times.last && before.times.last > profile.times.first;
    this.model = model;
    this.data = data;
    this.filter = filter;
    this.goesByNames = filter.tid !== asked.tid || filter.pid !== asked.pid;
    /** @type {Basis} */
    this.basis = hasRange(filter) && !data.basis_was_asked ? "rate" : data.basis;
    this.before = new ComparedSide(model, before, data.before, {
      ...filter,
      ...(sharesTime ? {} : WHOLE_TIME),
    });
    this.after = new ComparedSide(model, profile, data.after, filter);
    const term = filterWords(filter).join(" ");
    this.verdicts = data.verdicts.find((each) => each.term === term);
    this.judged = this.verdicts?.events[filter.event];
    this.judgedBoxes = new Map(this.judged?.boxes.map((change) => [change.id, change]));
    this.sampleValues = [this.before, this.after].map((side) => side.sampleValue(this.basis));
  }

  /** @param {Model} model */
  static of(model) {
    const { before, comparison } = model.data;
    return before && comparison && new Comparison(model, before, comparison);
  }

  /**
   * @param {number} before Samples.
   * @param {number} after
   */
  changeBetween(before, after) {
    return unjudgedChange(before * this.sampleValues[0], after * this.sampleValues[1]);
  }

  get total() {
    const { before, after } = this;
    return this.judged?.total ?? this.changeBetween(before.weights.samples, after.weights.samples);
  }

  /** @returns {FunctionChange[]} Of each function's own cost. */
  functions() {
    if (this.judged) return this.judged.functions;
    const [before, after] = [this.before, this.after].map(
      ({ weights }) => this.model.functionSums(weights).self,
    );
    return [...after.keys()]
      .filter((id) => before[id] || after[id])
      .map((id) => ({ id, ...this.changeBetween(before[id], after[id]) }));
  }

  /**
   * A box that is small and has not changed may have no verdict.
   * @param {FlameBox} box
   * @returns {Change | undefined}
   */
  changeOf({ nodes }) {
    const { before, after, judgedBoxes } = this;
    if (this.judged) return judgedBoxes.get(nodes.find((node) => judgedBoxes.has(node)) ?? -1);
    return this.changeBetween(before.weights.totalOf(nodes), after.weights.totalOf(nodes));
  }

  /**
   * @param {number} amount On the basis.
   * @param {number} isTime
   */
  format = (amount, isTime = this.data.is_time[this.filter.event]) => {
    if (this.basis === "share") return `${amount.toFixed(1)}%`;
    const text = isTime ? formatDuration(amount) : formatCount(amount);
    return this.basis === "rate" ? `${text}/s` : text;
  };
}
