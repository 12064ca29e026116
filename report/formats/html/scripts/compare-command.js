/* The pcreport command that judges a comparison under the page's filter. */
/* exported comparisonNotes */

/**
 * The filter, but for its event, as terms and options of pcreport.
 * @param {Filter} filter
 */
function filterWords(filter) {
  const { since, until, app, program, pid, tid, thread, command, state, mode } = filter;
  const offset = (/** @type {number} */ time) => Number.isFinite(time) && `+${secondsText(time)}s`;
  const terms = {
    since: offset(since),
    until: offset(until),
    image: app || program,
    tgid: pid,
    tid,
    thread,
    command,
    state,
    mode: (mode === "user" || mode === "kernel") && mode,
  };
  const words = Object.entries(terms).flatMap(([key, value]) => (value ? `${key}:${value}` : []));
  return filter.idle && !thread && !tid ? [...words, "--idle"] : words;
}

/** @param {string} word */
function shellWord(word) {
  return /^[\w%+,./:=@{}-]+$/.test(word) && !/{.*,/.test(word)
    ? word
    : `'${word.replaceAll("'", "'\\''")}'`;
}

/**
 * A side's own words, and then the filter's terms. pcreport takes two terms with one tag as
 * alternatives, so the filter's replaces the side's, within the times that the side had.
 * @param {ComparedSide} side
 */
function sideWords({ profile: { selection, times }, filter }) {
  const tagOf = (/** @type {string} */ word) => /^[a-z]+:/.exec(word)?.[0];
  const had = new Set(selection.map(tagOf));
  const within = { ...filter };
  if (had.has("since:") && filter.since < times.first) within.since = -Infinity;
  if (had.has("until:") && filter.until > times.last) within.until = Infinity;
  const terms = filterWords(within).filter(tagOf);
  const tags = new Set(terms.map(tagOf));
  return [...selection.filter((word) => !tags.has(tagOf(word))), ...terms];
}

/**
 * Says how the filter applies to the two sides and, if there are no verdicts, how to get them.
 * @param {Comparison} comparison
 * @param {string} view The option of pcreport that shows these rows.
 * @param {boolean} isJudged
 */
function comparisonNotes(comparison, view, isJudged) {
  const { before, after, filter, data } = comparison;
  const sentences = [
    comparison.goesByNames &&
      `Ids differ between the recordings, so this compares by name: ${filter.thread ?? filter.command}.`,
    hasRange(filter) &&
      (hasRange(before.filter)
        ? "The range counts from the start of each profile's session."
        : "The old profile is of another time, so all of it is compared with the range."),
    !isJudged &&
      "Under this filter the page has no verdicts, so any difference may be noise. To judge it, run:",
  ].filter(Boolean);
  const words = [
    "pcreport",
    view,
    ...(data.basis_was_asked ? [`--basis=${data.basis}`] : []),
    ...filterWords(filter).filter((word) => word.startsWith("--")),
    ...[before, after].flatMap((side) => ["{", ...sideWords(side), "}"]),
  ];
  const command = el("code", { id: "judge", class: "code" }, words.map(shellWord).join(" "));
  return (
    sentences.length > 0 &&
    el("p", { class: "footnote" }, sentences.join(" "), !isJudged && command)
  );
}
