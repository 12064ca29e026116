/* node bench.cjs BROWSER PAGE.html ROUNDS: prints, as JSON, the seconds to open and to select. */
const { pathToFileURL } = require("node:url");
const { launch } = require("./browser.cjs");
const { open, DESKTOP } = require("./reader.cjs");

/** Resolves to the page's clock once the next frame has been drawn. */
function afterFrame(fragment) {
  return new Promise((resolve) => {
    const start = fragment ? performance.now() : 0;
    const finish = () =>
      requestAnimationFrame(() => setTimeout(() => resolve((performance.now() - start) / 1000)));
    if (!fragment) return finish();
    addEventListener("hashchange", finish, { once: true });
    location.hash = fragment;
  });
}

async function main([program, file, rounds]) {
  const browser = await launch(program);
  const seconds = { open: [], select: [] };
  try {
    const [page] = await browser.pages();
    await page.setViewport(DESKTOP);
    for (let round = 0; round < Number(rounds); round++) {
      await page.goto("about:blank");
      await open(page, pathToFileURL(file).href);
      seconds.open.push(await page.evaluate(afterFrame));
      for (const since of [1, 2, 3])
        seconds.select.push(await page.evaluate(afterFrame, `since=${since}&until=${since + 50}`));
    }
  } finally {
    await browser.close();
  }
  console.log(JSON.stringify(seconds));
}

main(process.argv.slice(2)).catch((error) => {
  console.error(error);
  process.exitCode = 1;
});
