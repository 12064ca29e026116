/* A filtered page must show what pcreport prints under the same terms. */
const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const {
  cells,
  click,
  colourAt,
  dragTimeline,
  go,
  rows,
  text,
  texts,
  visitEveryView,
} = require("./reader.cjs");

function report(home, ...words) {
  const env = { ...process.env, PCPROF_DIR: home };
  return JSON.parse(execFileSync("pcreport", ["--format=json", ...words], { env, stdio: "pipe" }))
    .rows;
}

function termsOf(fragment) {
  return [...new URLSearchParams(fragment)].map(([key, value]) => {
    if (key === "since" || key === "until") return `${key}:+${value}s`;
    return key === "idle" ? "--idle" : `${key === "pid" ? "tgid" : key}:${value}`;
  });
}

const UNITS = { s: 1000, ms: 1, µs: 1e-3, ns: 1e-6 };

/** A count, or a time in milliseconds. The sessions are such that three digits are exact. */
function amount(cell) {
  const [number, unit] = cell.replaceAll(",", "").split(" ");
  return Number((Number(number) * (UNITS[unit] ?? 1)).toPrecision(9));
}

function sums(pairs) {
  const result = {};
  for (const [name, value] of pairs) if (value) result[name] = (result[name] ?? 0) + value;
  return result;
}

async function agreeOnSamples(page, home, fragment, written = []) {
  const terms = [...termsOf(fragment), ...written];
  for (const [view, column, option, key] of [
    ["functions", "Function", "-l", "symbol"],
    ["threads", "Thread", "--by=thread", "thread"],
  ]) {
    await go(page, `view=${view}&${fragment}`);
    assert.deepEqual(
      sums((await cells(page)).map((row) => [row[column], amount(row.Samples ?? row.Time)])),
      sums(report(home, option, ...terms).map((row) => [row[key], row.samples[0]])),
      `${view} under ${fragment}`,
    );
  }
}

exports.filtered = async (page, home) => {
  for (const fragment of [
    "since=0.15&until=0.551",
    "thread=io*&since=0.6",
    "command=gen.sh,[t]ool&until=1.5",
    "tid=8&mode=kernel",
    "pid=9&event=PAGE_FAULTS&until=0.33",
    "since=2.5",
  ])
    await agreeOnSamples(page, home, fragment);
  assert.match(await text(page, ".note"), /steps of up to 1 s, which count whole/);
  for (const [by, expected] of [
    ["tid", "io worker 8"],
    ["command", "server server"],
    ["process", "server 7"],
  ]) {
    await go(page, `view=threads&by=${by}`);
    assert.match((await texts(page, "tbody tr"))[0], new RegExp(`% ${expected} `));
  }
  await go(page, "view=overview");
  assert.deepEqual(await texts(page, ".lane"), ["io worker", "server", "gen.sh"]);
  await dragTimeline(page, 0.15, 0.24);
  const range = await page.evaluate(() => location.hash.replace(/^#view=overview&/, ""));
  assert.match(range, /^since=0\.4[45]\d*&until=0\.7[12]\d*$/);
  assert.deepEqual(await rows(page, "Hot functions"), ["100% stall server"]);
  await click(page, "#zoom-in");
  await visitEveryView(page);
  await click(page, "#tab-flame");
  assert.match(await text(page, ".status"), /150 samples/);
  await click(page, "#range");
  assert.match(await text(page, ".status"), /387 samples/);
};

exports.writtenWithThread = async (page, home) => {
  assert.match(await text(page, ".tiles"), /^Samples 200 /);
  const drawn = async (across) => (await colourAt(page, ".columns canvas", across, 63))[3] > 0;
  assert.deepEqual([await drawn(0.05), await drawn(0.19)], [false, true]);
  await agreeOnSamples(page, home, "until=0.82", ["thread:io worker"]);
};

exports.waiting = async (page, home) => {
  assert.match(
    await text(page, ".tiles"),
    /^Elapsed time, all threads 900 ms .* 55\.6% lock 33\.3% io/,
  );
  assert.match(await text(page, ".facts"), /Set aside: 3\.600 s in which 4 idle threads/);
  for (const fragment of [
    "state=lock",
    "since=0.25&until=0.777",
    "thread=pool&until=0.1",
    "idle=yes&since=0.85",
    "event=CPU_CLOCK",
  ])
    await agreeOnSamples(page, home, fragment);
  await go(page, "view=threads&by=tid&idle=yes");
  assert.equal((await texts(page, ".lane")).length, 5);
  await go(page, "view=threads");
  const [io, lock] = [
    await colourAt(page, ".columns canvas", 0.25, 32),
    await colourAt(page, ".columns canvas", 0.6, 32),
  ];
  assert.ok(io[2] > io[0] && lock[0] > lock[2], "each state has its colour");
  await visitEveryView(page);
};

exports.filteredWaits = async (page, home) => {
  for (const fragment of ["event=CPU_CLOCK", "pid=7", "since=1.2", "thread=b&until=0.5"]) {
    const terms = termsOf(fragment);
    await go(page, `view=locks&${fragment}`);
    assert.deepEqual(
      (await cells(page)).map((row) => [
        row.Lock.split(" ")[0],
        ...[row.Waits, row["Total wait"], row.Longest].map(amount),
      ]),
      report(home, "--locks", ...terms).map((row) => [
        row.lock,
        row.contentions,
        row.wait_ns / 1e6,
        row.max_wait_ns / 1e6,
      ]),
    );
    await go(page, `view=paths&${fragment}`);
    assert.deepEqual(
      (await cells(page)).map((row) => [
        row.Path,
        ...[row.Passes, row.Median, row["99th pct."], row.Shortest].map(amount),
      ]),
      report(home, "--paths", ...terms).map((row) => [
        row.name,
        row.count,
        row.median_ns / 1e6,
        row.p99_ns / 1e6,
        row.min_ns / 1e6,
      ]),
    );
  }
};

exports.coarsened = async (page, home) => {
  assert.match(await text(page, '[aria-label="Timeline"] .note'), /keeps time in steps of 5 ms/);
  await agreeOnSamples(page, home, "since=1.005&until=2.5");
  await go(page, "since=1.002&until=1.008");
  assert.equal(await text(page, "#range"), "1 to 1.01 s ×");
  assert.match(await text(page, ".tiles"), /^Samples 1,000 /);
};
