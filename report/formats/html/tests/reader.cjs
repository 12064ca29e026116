/* What a reader can do with a page, and see on it. */
const assert = require("node:assert/strict");

const FLAME_ROW = 20;
const DESKTOP = { width: 1280, height: 800 };
const PHONE = { width: 390, height: 700 };

const shown = (page) => page.waitForSelector("#tabs a, .warnings, #incomplete");

async function open(page, url) {
  await page.goto(url);
  await shown(page);
}

async function reload(page) {
  await page.reload();
  await shown(page);
}

/** Does something that changes the URL's fragment, and waits for the page to follow. */
async function step(page, action) {
  await page.evaluate(() => {
    window.followed = new Promise((resolve, reject) => {
      setTimeout(() => reject(new Error("the fragment did not change")), 30000);
      addEventListener("hashchange", () => resolve(), { once: true });
    });
  });
  await action();
  await page.evaluate(() => window.followed);
}

/** Clicks in script, since a pointer costs several frames. `label` chooses a match by its text. */
function activate(page, selector, label) {
  return page.$$eval(
    selector,
    (all, wanted) => all.find((each) => !wanted || each.textContent === wanted).click(),
    label,
  );
}

const click = (page, selector, label) => step(page, () => activate(page, selector, label));
const press = (page, key) => step(page, () => page.keyboard.press(key));
const back = (page) => step(page, () => page.evaluate(() => history.back()));
const go = (page, fragment) =>
  step(page, () => page.evaluate((to) => (location.hash = to), fragment));

/** The text of each match, in which a name that is split for layout stays one word. */
function texts(page, selector) {
  return page.$$eval(selector, (all) => {
    const read = (node) => {
      if (!node.matches || node.matches(".split, .text:not(:has(a))")) return node.textContent;
      return [...node.childNodes].map(read).join(" ");
    };
    return all.map((each) => read(each).replace(/\s+/g, " ").trim());
  });
}

const text = async (page, selector) => (await texts(page, selector))[0];
const rows = (page, card) => texts(page, `[aria-label="${card}"] tbody tr`);
const count = (page, selector) => page.$$eval(selector, (all) => all.length);
const box = (page, selector) =>
  page.$eval(selector, (element) => element.getBoundingClientRect().toJSON());

/** Each row's cells, by the titles of their columns. The card is by default the view's main one. */
function cells(page, card = "main .card:has(#search)") {
  return page.$$eval(`${card} tbody tr:not(.below)`, (all) =>
    all.map((row) =>
      Object.fromEntries([...row.cells].map((cell) => [cell.dataset.title, cell.textContent])),
    ),
  );
}

function search(page, query) {
  return page.$eval(
    "#search",
    (input, value) => {
      input.value = value;
      input.dispatchEvent(new Event("input"));
    },
    query,
  );
}

/** A point of the window on the flame graph, by row and by fraction of its width. */
async function flamePoint(page, row, across) {
  const { x, y, width } = await box(page, ".flame canvas");
  return [Math.round(x + width * across), Math.round(y + row * FLAME_ROW + 5)];
}

const clickFlame = (page, row, across) =>
  step(page, async () => page.mouse.click(...(await flamePoint(page, row, across))));
const hoverFlame = async (page, row, across) =>
  page.mouse.move(...(await flamePoint(page, row, across)));

function colourAt(page, selector, across, y) {
  return page.$eval(
    selector,
    (canvas, fraction, top) => {
      const pixel = new OffscreenCanvas(1, 1).getContext("2d");
      pixel.drawImage(canvas, -Math.round(canvas.width * fraction), -top);
      return [...pixel.getImageData(0, 0, 1, 1).data];
    },
    across,
    y,
  );
}

const flameColour = (page, row, across) =>
  colourAt(page, ".flame canvas", across, row * FLAME_ROW + 2);

async function dragTimeline(page, from, to) {
  const { x, y, width } = await box(page, "#brush");
  await page.mouse.move(Math.round(x + width * from), Math.round(y + 9));
  await page.mouse.down();
  await page.mouse.move(Math.round(x + width * to), Math.round(y + 9));
  await step(page, () => page.mouse.up());
}

/** No column's heading, and no figure, may be too wide for its column. */
async function assertUnclipped(page) {
  const clipped = await page.$$eval(".table :is(th, td.number, .difference b)", (all) =>
    all.filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.textContent),
  );
  assert.deepEqual(clipped, []);
}

async function visitEveryView(page, check = async () => {}) {
  for (const id of await page.$$eval("#tabs a", (tabs) => tabs.map((tab) => tab.id))) {
    const here = await page.$eval(`#${id}`, ({ href }) => href === location.href);
    if (!here) await click(page, `#${id}`);
    assert.doesNotMatch(await text(page, "main"), /NaN|undefined|Infinity/);
    await assertUnclipped(page);
    await check();
  }
}

module.exports = {
  activate,
  assertUnclipped,
  back,
  box,
  cells,
  click,
  clickFlame,
  colourAt,
  count,
  DESKTOP,
  dragTimeline,
  flameColour,
  go,
  hoverFlame,
  open,
  PHONE,
  press,
  reload,
  rows,
  search,
  text,
  texts,
  visitEveryView,
};
