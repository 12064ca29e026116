/* Comparisons: their verdicts are pcreport's, and their figures agree with it under any filter. */
const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const {
  cells,
  click,
  count,
  flameColour,
  go,
  rows,
  text,
  texts,
  visitEveryView,
} = require("./reader.cjs");

const FUNCTIONS = "Functions, by the change in their own cost";
const SIDES = "{ session:previous } { }";

function judge(home, command) {
  const options = { env: { ...process.env, PCPROF_DIR: home }, stdio: "pipe" };
  return JSON.parse(execFileSync("bash", ["-c", `${command} --format=json`], options));
}

/** The table of changes must have the rows that pcreport has, with its figures to three digits. */
async function assertRows(page, card, column, expected) {
  const found = await cells(page, `[aria-label^="${card}"]`);
  const durations = await page.evaluate(
    (all) => all.map(([, before, after]) => [before, after].map(formatDuration)),
    expected,
  );
  assert.ok(expected.length > 0);
  assert.deepEqual(
    found
      .map((row) => [row[column], row.Before, row.After, row.Verdict].join().replaceAll("/s", ""))
      .sort(),
    expected.map(([name, , , verdict], i) => [name, ...durations[i], verdict].join()).sort(),
    await page.evaluate(() => location.hash),
  );
}

const symbolRows = ({ rows: all }, isJudged) =>
  all.map((row) => [
    row.symbol,
    row.before_value[0],
    row.after_value[0],
    isJudged ? row.verdict[0] : "",
  ]);

exports.comparedFilters = async (page, home) => {
  for (const [fragment, term] of [
    ["thread=parser", "thread:parser"],
    ["thread=it's", `"thread:it's"`],
    ["mode=kernel", "mode:kernel"],
    ["command=app", "command:app"],
    ["tid=201", "thread:parser"],
  ]) {
    const report = judge(home, `pcreport -l ${term} ${SIDES}`);
    await go(page, `view=compare&${fragment}`);
    await assertRows(page, FUNCTIONS, "Function", symbolRows(report, true));
    assert.equal(
      await page.$eval(".answer", ({ textContent }) => textContent.replaceAll("→", "->")),
      report.answer.join("\n"),
    );
  }
  assert.match(await text(page, "main"), /^Verdict Slower by 400 ms .* compares by name: parser\./);
  for (const fragment of [
    "thread=it's&mode=user",
    "thread=p*",
    "since=0.15&until=0.45",
    "since=0.5&thread=parser",
  ]) {
    await go(page, `view=compare&${fragment}`);
    assert.equal(await count(page, ".verdict, .answer"), 0);
    const report = judge(home, await text(page, "#judge"));
    await assertRows(page, FUNCTIONS, "Function", symbolRows(report, false));
    await visitEveryView(page);
  }
  await go(page, "view=compare&thread=fresh");
  assert.match(await text(page, ".tiles"), /^Difference, not judged \+50 ms new /);
  await go(page, "view=compare&thread=nobody");
  assert.match(await text(page, "main"), /No samples pass the filters/);
};

/** Two stretches of one session. */
exports.comparedStretches = async (page, home) => {
  await go(page, "since=1.1&until=1.3");
  assert.match(await text(page, "main"), /all of it is compared with the range/);
  const report = judge(home, await text(page, "#judge"));
  await assertRows(page, FUNCTIONS, "Function", symbolRows(report, false));
};

exports.compare = async (page) => {
  const found = await rows(page, FUNCTIONS);
  assert.match(await text(page, ".tiles"), /^Verdict Faster by 3 s −30\.0% /);
  assert.match(found[0], /^−5\.5 s faster slow app 6 s 500 ms −91\.7% /);
  assert.match(found[1], /^\+2\.5 s slower fresh app 0 ns 2\.5 s new /);
  assert.match(found[2], /^−4 ms cannot tell rare /);
  assert.match(found[3], /^0 no change steady /);
  await visitEveryView(page);
  await click(page, "#tab-compare");
  const hue = async (across) => {
    const [red, , blue] = await flameColour(page, 3, across);
    return Math.abs(red - blue) < 50 ? "grey" : red > blue ? "red" : "blue";
  };
  assert.deepEqual([await hue(0.2), await hue(0.4), await hue(0.9)], ["red", "blue", "grey"]);
  await click(page, "#widths-1");
  assert.equal(await hue(0.3), "blue");
};

exports.comparedSleep = async (page) => {
  assert.match(
    await text(page, ".verdict"),
    /^Verdict Slower by 500 ms \+50\.0% .* in elapsed time$/,
  );
  assert.match(await text(page, ".tiles"), / Before 1 s .* After 1 s /);
};

exports.comparedWaits = async (page, home) => {
  await click(page, "#tab-locks");
  const [lock] = await rows(page, "Change in the wait per second");
  assert.match(lock, /^inode_lock −720 ms faster 800 ms 80 ms −90\.0% .* 4,000 400$/);
  await click(page, "#tab-paths");
  const [path] = await rows(page, "Change in the mean time of a pass");
  assert.match(path, /^parse \+400 ns slower 600 ns 1 µs \+66\.7% .* 1,000 2,000$/);
  await go(page, "view=locks&thread=b");
  assert.deepEqual(await texts(page, '[data-title="Verdict"]'), []);
  const locks = judge(home, await text(page, "#judge")).rows;
  const figures = (row) => [row.lock ?? row.name, row.before_value, row.after_value, ""];
  await assertRows(page, "Change in the wait", "Lock", locks.map(figures));
  await click(page, "#tab-paths");
  const paths = judge(home, await text(page, "#judge")).rows;
  await assertRows(page, "Change in the mean", "Path", paths.map(figures));
};
