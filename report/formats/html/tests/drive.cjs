/*
 * node drive.cjs BROWSER DIRECTORY [SCENARIO...]: uses the pages as a reader would, all from one
 * start of the browser. tests/report/formats/page.slow.bats writes the pages, each as
 * DIRECTORY/SCENARIO/page.html. A scenario's outcome goes into a file named after the browser,
 * beside its page: "ok", or what went wrong. Any console error or network request is a failure.
 */
const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const { launch } = require("./browser.cjs");
const { open, DESKTOP } = require("./reader.cjs");

const scenarios = {
  ...require("./scenarios.cjs"),
  ...require("./agreement.cjs"),
  ...require("./comparing.cjs"),
};

async function main([program, directory, ...chosen]) {
  const browser = await launch(program);
  try {
    const [page] = await browser.pages();
    const problems = [];
    page.setDefaultTimeout(120000);
    page.on("console", (message) => problems.push(message.text()));
    page.on("pageerror", (error) => problems.push(error.stack));
    page.on(
      "request",
      (request) => /^(file|data|about):/.test(request.url()) || problems.push(request.url()),
    );
    for (const name of chosen.length ? chosen : Object.keys(scenarios)) {
      const home = path.resolve(directory, name);
      let outcome = "ok";
      try {
        await page.setViewport(DESKTOP);
        await open(page, pathToFileURL(`${home}/page.html`).href);
        await scenarios[name](page, home);
        assert.deepEqual(problems, []);
      } catch (error) {
        outcome = [error.stack, ...problems].join("\n");
      }
      problems.length = 0;
      fs.writeFileSync(`${home}/${program}`, `${outcome}\n`);
    }
  } finally {
    await browser.close();
  }
}

main(process.argv.slice(2)).catch((error) => {
  console.error(error);
  process.exitCode = 1;
});
