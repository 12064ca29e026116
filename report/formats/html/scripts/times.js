/* When the samples were taken, and so how much of each count lies within a range. */
/* exported Times, isClock, isWallClock, timeStep */

/** @param {ProfileEvent | undefined} event */
function isWallClock(event) {
  return /^wa(ll|ker)_clock$/i.test(event?.name ?? "");
}

/**
 * Whether its periods are nanoseconds.
 * @param {ProfileEvent} event
 */
function isClock(event) {
  return isWallClock(event) || /^(cpu|task)[-_]clock/i.test(event.name);
}

/**
 * The milliseconds to which a range is rounded.
 * @param {PageData} data
 */
function timeStep({ profile, before }) {
  return Math.max(profile.times.step, before?.times.step ?? 1);
}

/** How many numbers the data has for one span. */
const SPAN_WIDTH = 5;

class Times {
  /** @param {Profile} profile */
  constructor({ times, counts }) {
    this.data = times;
    this.countCount = counts.node.length;
    /** The time of each instant, ascending. */
    this.time = new Float64Array(times.instants.delay);
    for (let i = 1; i < this.time.length; i++) this.time[i] += this.time[i - 1];
  }

  /**
   * The first instant at or after a time.
   * @param {number} time
   */
  indexAt(time) {
    let [low, high] = [0, this.time.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.time[middle] < time) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /**
   * @param {number} since
   * @param {number} until
   * @param {(start: number, end: number, count: number, weight: number, whole: number) => void} visit
   */
  eachSpan(since, until, visit) {
    const { spans } = this.data;
    for (let at = 0; at < spans.length && spans[at] < until; at += SPAN_WIDTH) {
      const end = spans[at] + spans[at + 1];
      if (end > since) visit(spans[at], end, spans[at + 2], spans[at + 3], spans[at + 4]);
    }
  }

  /**
   * The weight that each count has within a range. A wait that crosses an end of the range is cut
   * there, with the same rounding as in pcreport.
   * @param {Filter} filter
   */
  weightsWithin({ since, until }) {
    const weights = new Float64Array(this.countCount);
    const { count, weight } = this.data.instants;
    if (since >= until) return weights;
    for (let i = this.indexAt(since), end = this.indexAt(until); i < end; i++)
      weights[count[i]] += weight[i];
    this.eachSpan(since, until, (start, end, row, all, whole) => {
      const before = (/** @type {number} */ time) =>
        Math.floor((all * (time - start)) / (end - start));
      weights[row] += whole ? all : before(Math.min(end, until)) - before(Math.max(start, since));
    });
    return weights;
  }

  /**
   * The longest slice without finer times that a range cuts through, in milliseconds; or 0.
   * @param {Filter} filter
   */
  longestCutSlice({ since, until }) {
    let longest = 0;
    this.eachSpan(since, until, (start, end, _count, _weight, whole) => {
      if (whole && (start < since || end > until)) longest = Math.max(longest, end - start);
    });
    return longest;
  }
}
