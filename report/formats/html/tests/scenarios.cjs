/* What a reader does with each of the test pages, and what must be seen. */
const assert = require("node:assert/strict");

const FLAME_ROW = 20;

/** Does something that changes the URL's fragment, and waits for the page to follow. */
async function step(page, action) {
  await page.evaluate(() => {
    window.followed = new Promise((resolve, reject) => {
      const deadline = setTimeout(() => reject(new Error("the fragment did not change")), 60000);
      addEventListener("hashchange", () => clearTimeout(deadline), { once: true });
      const afterLayout = () =>
        requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(resolve)));
      addEventListener("hashchange", afterLayout, { once: true });
    });
  });
  await action();
  await page.evaluate(() => window.followed);
}

const click = (page, selector) => step(page, () => page.click(selector));
const press = (page, key) => step(page, () => page.keyboard.press(key));
const back = (page) => step(page, () => page.goBack());
const text = async (page, selector) => (await page.innerText(selector)).replace(/\s+/g, " ").trim();

async function rows(page, card) {
  const texts = await page.locator(`[aria-label="${card}"] tbody tr`).allInnerTexts();
  return texts.map((row) => row.replace(/\s+/g, " ").trim());
}

/** A point of the flame graph, by row and by fraction of its width. */
async function flamePoint(page, row, across) {
  const { width } = await page.locator("canvas").boundingBox();
  return { x: Math.round(width * across), y: row * FLAME_ROW + 2 };
}

async function flameColour(page, row, across) {
  return page.$eval(
    "canvas",
    (canvas, { x, y }) => {
      const pixel = new OffscreenCanvas(1, 1).getContext("2d");
      pixel.drawImage(canvas, -x, -y);
      return [...pixel.getImageData(0, 0, 1, 1).data];
    },
    await flamePoint(page, row, across),
  );
}

async function visitEveryView(page, check = async () => {}) {
  for (const id of await page.$$eval("#tabs a", (tabs) => tabs.map((tab) => tab.id))) {
    await click(page, `#${id}`);
    assert.doesNotMatch(await text(page, "main"), /NaN|undefined|Infinity/);
    await check();
  }
}

exports.hotLine = async (page) => {
  await click(page, '[aria-label="Hot functions"] tbody a');
  assert.match(await text(page, ".subject"), /^stir .*inlined/);
  assert.match(await text(page, ".hottest .text"), /HOT <\/script><b id="injected">/);
  assert.equal(await page.locator("#injected").count(), 0);
  await click(page, '[aria-label="Callers"] tbody a');
  assert.match(await text(page, ".subject"), /^leaf /);
  const callers = await rows(page, "Callers");
  assert.deepEqual(
    callers.map((row) => row.split(" ")[1]),
    ["often", "seldom"],
  );
  assert.match((await rows(page, "Callees"))[0], / stir$/);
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
  assert.deepEqual(await rows(page, "Processes"), ["80.0% server 7 65 15", "20.0% client 8 20 0"]);
  assert.match(
    (await rows(page, "Applications and their libraries"))[1],
    /^64\.0% server 64 15\.0% vmlinux 15/,
  );
  assert.match(await page.getAttribute(".interval >> nth=1", "title"), /: 36 samples$/);
  await click(page, "#tab-functions");
  assert.equal((await rows(page, "Functions"))[0], "44.0% 44 44.0% parse server");
  await page.click("th >> text=Total");
  assert.equal((await rows(page, "Functions"))[0], "0% 0 76.0% main server");
  await page.fill("#search", "WAL");
  assert.deepEqual(await rows(page, "Functions"), ["20.0% 20 20.0% walk server"]);
  await page.fill("#search", "");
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
  await click(page, '[aria-label="Processes"] >> text=client');
  assert.deepEqual(await rows(page, "Functions"), ["100% 5 send(int) libc.so"]);
};

exports.links = async (page) => {
  await click(page, "#tab-functions");
  await page.fill("#search", "serve server");
  await click(page, 'tbody >> text="serve"');
  assert.deepEqual(await rows(page, "Callers"), ["40.0% main", "4.0% [truncated]"]);
  const link = page.url();
  assert.match(link, /#function=serve&image=server$/);
  await back(page);
  assert.equal(await page.inputValue("#search"), "serve server");
  await back(page);
  assert.match(await text(page, "[aria-current]"), /^Overview/);
  await page.goto("about:blank");
  await page.goto(link);
  assert.match(await text(page, ".subject"), /^serve server .*Total 44\.0%/);
  for (const junk of [
    "function=gone",
    "file=gone",
    "view=flame&zoom=zz.1&event=%ff&pid=1",
    "view=x",
  ]) {
    await step(page, () => page.goto(link.replace(/#.*/, `#${junk}`)));
    assert.match(await text(page, "main"), /samples/i);
  }
};

exports.flame = async (page) => {
  await step(page, async () => page.click("canvas", { position: await flamePoint(page, 0, 0.5) }));
  assert.equal(await text(page, "[aria-current]"), "Flame graph");
  // Row 3 is: send 20, serve 4, (no symbols) 1, read 15, serve 40, walk 20.
  await page.hover("canvas", { position: await flamePoint(page, 3, 0.6) });
  assert.match(await text(page, ".tip"), /^serve server 40\.0% total · 0% self/);
  const plain = await flameColour(page, 3, 0.9);
  await page.fill("#search", "walk");
  assert.equal(await text(page, ".found"), "Matches hold 20.0%");
  assert.notDeepEqual(await flameColour(page, 3, 0.9), plain);
  await step(page, async () => page.click("canvas", { position: await flamePoint(page, 3, 0.9) }));
  assert.match(await text(page, ".status"), /^walk 20\.0% total/);
  await page.hover("canvas", { position: await flamePoint(page, 4, 0.05) });
  assert.match(await text(page, ".tip"), /^visit /);
  await page.reload();
  assert.match(await text(page, ".status"), /^walk 20\.0% total/);
  await back(page);
  assert.match(await text(page, ".status"), /^all 100% total/);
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
  await page.keyboard.type("/send\n");
  await press(page, "Enter");
  assert.match(await text(page, ".subject"), /^send\(int\) libc\.so Self 20\.0%/);
  await press(page, "e");
  assert.match(await text(page, ".subject"), /Self 16\.7%/);
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.keyboard.press("t");
  assert.notEqual(await background(), light);
  await page.keyboard.press("?");
  assert.ok(await page.isVisible("dialog"));
};

exports.hostile = async (page) => {
  const staysText = async () => assert.equal(await page.locator("#injected, img").count(), 0);
  assert.equal(await text(page, "h1"), String.raw`</script>\x0a<img src=x onerror=alert(1)>`);
  await visitEveryView(page, staysText);
  await click(page, "#tab-functions");
  const names = await page.locator("tbody a").allInnerTexts();
  assert.equal(names.length, 8);
  assert.ok(
    names.includes(`</script><b id=injected>"'&]]>`) && names.includes(String.raw`cut\xe2\x82`),
  );
  for (const [index, name] of names.entries()) {
    await click(page, `tbody a >> nth=${index}`);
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

exports.compare = async (page) => {
  const found = await rows(page, "Functions, by the change in their own cost");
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

exports.comparedWaits = async (page) => {
  await click(page, "#tab-locks");
  const [lock] = await rows(page, "Change in the wait per second");
  assert.match(lock, /^inode_lock −720 ms faster 800 ms 80 ms −90\.0% .* 4,000 400$/);
  await click(page, "#tab-paths");
  const [path] = await rows(page, "Change in the mean time of a pass");
  assert.match(path, /^parse \+400 ns slower 600 ns 1 µs \+66\.7% .* 1,000 2,000$/);
};

exports.large = async (page) => {
  assert.match(await text(page, ".tiles"), /^Samples 50,000 /);
  await visitEveryView(page);
  await click(page, "#tab-flame");
  await page.fill("#search", "main");
  assert.equal(await text(page, ".found"), "Matches hold 100%");
  await click(page, "#tab-functions");
  await click(page, "tbody a");
  assert.ok((await rows(page, "Callers")).length > 0);
};

exports.paths = async (page) => {
  await visitEveryView(page);
  const [first, second] = await rows(page, "Code paths");
  assert.match(first, /^parse \S+ 1,000 2 5 ms 96 ns .* 5 µs .* 68\.7 µs 4\.1 MB/);
  assert.match(second, /^<b id=injected> \S+ 0 3 – – – – – – –/);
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
  assert.deepEqual(await page.locator("tbody a").allInnerTexts(), [
    "std::map<…>::operator[](…)",
    "std::operator< <…>(…)",
    "std::less<…>::operator()(…) const",
    "(anonymous namespace)::Parser<…>::run()",
    "<alloc::vec::Vec<…> as core::ops::drop::Drop>::drop",
    "operator new(…)",
  ]);
  const whole = await page.getAttribute("tbody a", "title");
  assert.equal(await page.evaluate((name) => fitName(name, 18), whole), "map::operator[]");
  await click(page, "tbody a");
  assert.equal(await text(page, ".subject h2"), whole);
};
