/* What a reader does with each of the test pages, and what must be seen. */
const assert = require("node:assert/strict");
const fs = require("node:fs");
const reader = require("./reader.cjs");

const { activate, back, click, go, open, press, reload, search, visitEveryView } = reader;
const { clickFlame, hoverFlame, PHONE } = reader;
const { assertUnclipped, box, count, flameColour, rows, text, texts } = reader;

exports.hotLine = async (page) => {
  await click(page, '[aria-label="Hot functions"] tbody a');
  assert.match(await text(page, ".subject"), /^stir .*inlined/);
  assert.match(await text(page, ".hottest .text"), /HOT <\/script><b id="injected">/);
  assert.equal(await count(page, "#injected"), 0);
  await click(page, '[aria-label="Callers"] tbody a');
  assert.match(await text(page, ".subject"), /^leaf /);
  const callers = await rows(page, "Callers");
  assert.deepEqual(
    callers.map((row) => row.split(" ")[1]),
    ["often", "seldom"],
  );
  assert.match((await rows(page, "Callees"))[0], / stir \d+$/);
  await click(page, "#inlined-1");
  assert.match(await text(page, ".hottest .text"), /^stir\(\);$/);
  await click(page, "#tab-lines");
  await click(page, "tbody a");
  assert.match(await text(page, ".target .text"), /HOT/);
  await click(page, "#tab-files");
  assert.match((await rows(page, "Files"))[0], /hot_line\.c/);
  await visitEveryView(page);
};

exports.staleSource = async (page) => {
  assert.match(await text(page, ".warnings"), /hot_line\.c.* newer/);
  await click(page, '[aria-label="Hot functions"] tbody a');
  assert.match(await text(page, ".note"), /newer/);
};

exports.missingSource = async (page) => {
  await click(page, '[aria-label="Hot functions"] tbody a');
  assert.match(await text(page, ".note"), /source was not found/);
  assert.match(await text(page, ".hottest"), /%/);
};

exports.figures = async (page) => {
  assert.match(await text(page, ".warnings"), /the kettle is on/);
  assert.match(
    await text(page, ".tiles"),
    /Samples 100 .* 85\.0% ?user ?15\.0% ?kernel .*96\.0% 4 truncated/,
  );
  assert.deepEqual(await rows(page, "Processes"), ["80.0% server 7 80 15", "20.0% client 8 20 0"]);
  assert.match(
    (await rows(page, "Applications and their libraries"))[1],
    /^64\.0% server 64 15\.0% vmlinux 15/,
  );
  await click(page, "#tab-functions");
  assert.equal((await rows(page, "Functions"))[0], "44.0% 44 44.0% parse server");
  await activate(page, "th button", "Total");
  assert.equal((await rows(page, "Functions"))[0], "0% 0 76.0% main server");
  await search(page, "WAL");
  assert.deepEqual(await rows(page, "Functions"), ["20.0% 20 20.0% walk server"]);
  await search(page, "");
  await click(page, "#mode-2");
  assert.ok((await rows(page, "Functions")).includes("100% 15 100% copy_page vmlinux"));
  await click(page, "#event-1");
  await visitEveryView(page);
  await click(page, "#mode-0");
  await click(page, "#tab-functions");
  assert.deepEqual(await rows(page, "Functions"), [
    "83.3% 25 parse server",
    "16.7% 5 send(int) libc.so",
  ]);
  await click(page, "#tab-overview");
  await click(page, '[aria-label="Processes"] a', "client");
  assert.deepEqual(await rows(page, "Functions"), ["100% 5 send(int) libc.so"]);
};

exports.links = async (page) => {
  await click(page, "#tab-functions");
  await search(page, "serve server");
  await click(page, "tbody a", "serve");
  assert.deepEqual(await rows(page, "Callers"), ["40.0% main 40", "4.0% [truncated] 4"]);
  await assertUnclipped(page);
  const link = await page.evaluate(() => location.href);
  assert.match(link, /#function=serve&image=server$/);
  await back(page);
  assert.equal(await page.$eval("#search", ({ value }) => value), "serve server");
  await back(page);
  assert.match(await text(page, "[aria-current]"), /^Overview/);
  await page.goto("about:blank");
  await open(page, link);
  assert.match(await text(page, ".subject"), /^serve server .*Total 44\.0%/);
  for (const junk of [
    "function=gone",
    "file=gone",
    "view=flame&zoom=zz.1&event=%ff&pid=1",
    "since=9&until=1&window=x-&thread=[z-a]",
    "view=x",
  ]) {
    await go(page, junk);
    assert.match(await text(page, "main"), /samples/i);
  }
};

exports.flame = async (page) => {
  await clickFlame(page, 0, 0.5);
  assert.equal(await text(page, "[aria-current]"), "Flame graph");
  // Row 3 is: send 20, serve 4, (no symbols) 1, read 15, serve 40, walk 20.
  await hoverFlame(page, 3, 0.6);
  assert.match(await text(page, ".tip"), /^serve server 40\.0% total · 0% self/);
  await page.evaluate(() => document.dispatchEvent(new Event("scroll")));
  assert.equal(await count(page, ".tip[hidden]"), 1);
  const plain = await flameColour(page, 3, 0.9);
  await search(page, "walk");
  assert.equal(await text(page, ".found span"), "Matches hold 20.0% of all samples");
  assert.notDeepEqual(await flameColour(page, 3, 0.9), plain);
  await clickFlame(page, 3, 0.9);
  assert.match(
    await page.evaluate(() => decodeURIComponent(location.hash)),
    /zoom=server;main;walk$/,
  );
  await search(page, "main");
  assert.equal(
    await text(page, ".found span"),
    "Matches hold 96.0% of all samples, and 100% of the zoomed box",
  );
  await search(page, "copy_page");
  await click(page, "#next-match");
  await reload(page);
  assert.match(await text(page, ".status"), /^copy_page 15\.0% total/);
  await go(page, "view=flame&zoom=server;main;gone");
  assert.match(await text(page, ".lost"), /on gone, has no samples/);
  assert.match(await text(page, ".status"), /^main /);
};

exports.keyboard = async (page) => {
  await press(page, "2");
  for (const key of ["g", "ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight"])
    await page.keyboard.press(key);
  await press(page, "Enter");
  assert.match(await text(page, ".status"), /^walk .*Reset zoom$/);
  await press(page, "Escape");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("ArrowDown");
  await press(page, "o");
  assert.match(await text(page, ".subject"), /^main server/);
  await press(page, "3");
  await page.keyboard.type("/send");
  await page.keyboard.press("Enter");
  await press(page, "Enter");
  assert.match(await text(page, ".subject"), /^send\(int\) libc\.so Self 20\.0%/);
  await press(page, "e");
  assert.match(await text(page, ".subject"), /Self 16\.7%/);
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.keyboard.press("t");
  assert.notEqual(await background(), light);
  await reload(page);
  assert.notEqual(await background(), light);
  await page.keyboard.press("t");
  await page.keyboard.type("?");
  assert.equal(await count(page, "dialog[open]"), 1);
};

exports.hostile = async (page) => {
  const staysText = async () => assert.equal(await count(page, "#injected, img"), 0);
  assert.equal(await text(page, "h1"), String.raw`</script>\x0a<img src=x onerror=alert(1)>`);
  await visitEveryView(page, staysText);
  await click(page, "#tab-functions");
  const names = await texts(page, "tbody a");
  assert.equal(names.length, 8);
  assert.ok(
    names.includes(`</script><b id=injected>"'&]]>`) && names.includes(String.raw`cut\xe2\x82`),
  );
  for (const [index, name] of names.entries()) {
    await click(page, `tbody tr:nth-child(${index + 1}) a`);
    assert.equal(await text(page, ".subject h2"), name);
    await staysText();
    await back(page);
  }
};

exports.flat = async (page) => {
  await visitEveryView(page);
  await click(page, "#tab-functions");
  assert.deepEqual(await rows(page, "Functions"), [
    "70.0% 7 f a",
    "30.0% 3 (other functions) c.so",
  ]);
  await click(page, "tbody a");
  assert.match(await text(page, "main"), /pcrecord -g/);
};

exports.periods = async (page) => {
  assert.deepEqual(await rows(page, "Hot functions"), ["90.0% long a", "10.0% brief a"]);
};

exports.large = async (page) => {
  assert.match(await text(page, ".tiles"), /^Samples 50,000 /);
  await click(page, "#tab-flame");
  await search(page, "main");
  assert.equal(await text(page, ".found span"), "Matches hold 100% of all samples");
  await click(page, "#tab-functions");
  await activate(page, ".more");
  await page.evaluate(() => scrollTo(0, 5000));
  const where = async () => [await page.evaluate(() => scrollY), await count(page, "tbody tr")];
  await click(page, "tbody a");
  assert.ok((await rows(page, "Callers")).length > 0);
  await back(page);
  assert.deepEqual(await where(), [5000, 300]);
  await activate(page, "#theme");
  assert.deepEqual(await where(), [5000, 300]);
  await activate(page, "#theme");
};

exports.paths = async (page) => {
  await visitEveryView(page);
  const [first, details, second] = await rows(page, "Code paths");
  assert.match(first, /^parse 1,000 2 5 ms 96 ns .* 5 µs .* 68\.7 µs$/);
  assert.match(details, /4\.1 MB in all · 1 kB least, 4\.1 kB mean, 9 kB most · 819 MB\/s/);
  assert.match(second, /^<b id=injected> 0 3 – – – – – –$/);
};

exports.locks = async (page) => {
  assert.equal(await text(page, "[aria-current]"), "Locks");
  await visitEveryView(page);
  assert.match(await text(page, ".tiles"), /^Time spent waiting 100 ms for 2 contended locks/);
  assert.deepEqual(await rows(page, "Contended locks"), [
    "80.0% inode_lock spinlock 400 200 µs 900 µs 80 ms",
    "80.0% evict 80 ms in 400 waits",
    "20.0% <b id=injected> (a) user-mutex 4 5 ms 9 ms 20 ms",
    "20.0% push 20 ms in 4 waits",
  ]);
  assert.match((await rows(page, "Idle waits"))[0], /ready .* 2 s$/);
};

exports.longNames = async (page) => {
  await click(page, "#tab-functions");
  assert.deepEqual(await texts(page, "tbody a"), [
    "std::map<…>::operator[](…)",
    "std::operator< <…>(…)",
    "std::less<…>::operator()(…) const",
    "(anonymous namespace)::Parser<…>::run()",
    "<alloc::vec::Vec<…> as core::ops::drop::Drop>::drop",
    "operator new(…)",
    "Index<…>::lookup(…) const",
  ]);
  const whole = await page.$eval("tbody a", ({ title }) => title);
  assert.equal(await page.evaluate((name) => fitName(name, 18), whole), "map::operator[]");
  await click(page, "tbody a");
  assert.equal(await text(page, ".subject h2"), whole);
  for (const query of ["Index::lookup", "std::basic_string", "Index<…>::lookup", "lookup INDEX"]) {
    await click(page, "#tab-functions");
    await search(page, query);
    assert.deepEqual(await texts(page, "tbody a"), ["Index<…>::lookup(…) const"]);
    await click(page, "#tab-flame");
    await search(page, query);
    assert.match(await text(page, ".found"), /^Matches hold 3\.6%/);
  }
  await click(page, "#next-match");
  await reload(page);
  await click(page, ".status a");
  assert.equal(await text(page, ".subject h2"), "Index<…>::lookup(…) const");
  assert.ok((await text(page, ".subject details")).length > 1700);
};

exports.manyCallers = async (page) => {
  await click(page, "#tab-locks");
  assert.match(await text(page, ".tiles"), /for 2 contended locks/);
  assert.equal(await count(page, ".nested li"), 9);
  await search(page, "caller1x");
  assert.match(await text(page, ".nested li"), /caller1x 1 ms/);
  await activate(page, ".more", "Show 4 more callers");
  assert.equal(await count(page, ".nested li"), 12);
  await click(page, "#tab-paths");
  assert.equal(await count(page, "td.name"), 2);
};

/** The samples are placed in a real binary, built with trimmed paths; see make_source_session. */
exports.sourceLines = async (page) => {
  const hottest = (await rows(page, "Hot lines")).join("\n");
  assert.match(hottest, /^57\.0% .*spin<2>.*\n.*INSIDE.*\n3\.0% .*spin<1>/);
  await click(page, "#tab-lines");
  const hot = (await rows(page, "Lines")).filter((row) => /spin</.test(row));
  assert.deepEqual(
    hot.map((row) => row.replace(/^(\S+) .*(spin<.>).*/, "$1 $2")),
    ["57.0% spin<2>", "3.0% spin<1>"],
  );
  assert.match(await text(page, ".footnote"), /^7\.0% of the samples are in code with no line/);
  await activate(page, "th button", "Line");
  const numbers = (await texts(page, '[data-title="Line"]')).map((place) =>
    Number(place.split(":")[1]),
  );
  assert.deepEqual(
    numbers,
    [...numbers].sort((a, b) => a - b),
  );
  assert.ok(numbers[0] < 10 && numbers.at(-1) > 10);
  await go(page, "function=host(int)");
  assert.match(await text(page, ".hottest .text"), /CALLS THE INLINED/);
  await go(page, "view=lines&inlined=no&q=INSIDE");
  await click(page, '[data-title="Function"] a');
  assert.match(await text(page, ".subject"), /^host\(int\) .* Self 33\.0%/);
  await click(page, "#tab-locks");
  await click(page, ".waiter a:last-child");
  assert.match(await text(page, ".target .text"), /WAITS/);
};

exports.instances = async (page) => {
  assert.deepEqual(await rows(page, "Hot functions"), [
    "75.0% std::vector<…>::push_back(…) Customer a",
    "25.0% std::vector<…>::push_back(…) Invoice a",
  ]);
};

exports.interpreted = async (page) => {
  assert.equal(await count(page, ".warnings"), 0);
  for (const [name, line, keyword] of [
    ["Parser.feed", "total += 1 # HOT", "class"],
    ["demo.Shop.sell", "stock--; // HOT", "class"],
  ]) {
    await go(page, "view=overview");
    await click(page, '[aria-label="Hot functions"] a', name);
    assert.equal(await text(page, ".hottest .text"), line);
    assert.equal(await text(page, ".source .keyword"), keyword);
  }
};

/** Two threads that are always busy, whose samples are ten columns apart or bunched together. */
exports.timelineScale = async (page) => {
  assert.equal(await text(page, ".peak"), "2 CPUs");
  assert.match(await text(page, ".tiles"), /Duration 200 ms/);
  const ends = await page.$$eval(".range input", (all) => all.map((each) => each.placeholder));
  assert.deepEqual(ends, ["0.3", "0.5"]);
  await go(page, "thread=even");
  assert.equal(await text(page, ".peak"), "1 CPU");
};

exports.threshold = async (page) => {
  await click(page, "#tab-lines");
  const [hidden, lineless] = await texts(page, ".footnote");
  assert.match(hidden, /^43\.0% of the samples are in functions that -t or --top hid/);
  assert.match(lineless, /^7\.0% of the samples are in code with no line/);
};

exports.phone = async (page) => {
  await page.setViewport(PHONE);
  const staysInReach = async () => {
    const outside = await page.$$eval(
      "a, button, select, input, td, .found, .figures, .tile *",
      (all) =>
        all
          .filter(
            (each) => each.getBoundingClientRect().right > document.documentElement.clientWidth,
          )
          .map((each) => each.textContent),
    );
    assert.deepEqual(outside, []);
  };
  await visitEveryView(page, staysInReach);
  await go(page, "view=flame&q=spin");
  await click(page, "#next-match");
  await staysInReach();
  await click(page, "#tab-lines");
  assert.ok((await box(page, "td.name")).width > 300);
  await go(page, "file=/trimmed/src/page_lines.cc&line=27");
  await staysInReach();
  const line = await box(page, ".target .text");
  assert.ok(line.width > 200 && line.top > 0 && line.bottom < PHONE.height);
};

exports.cutShort = async (page, home) => {
  const whole = fs.readFileSync(`${home}/page.html`, "utf8");
  for (const length of [2000, whole.indexOf("class Model"), whole.length - 200]) {
    fs.writeFileSync(`${home}/cut${length}.html`, whole.slice(0, length));
    await open(page, `file://${home}/cut${length}.html`);
    assert.match(await page.$eval("body", (body) => body.innerText), /file is incomplete/);
  }
};
