/*
 * node drive.cjs SCENARIO PAGE.html: uses the page in headless Chromium, as a reader would.
 * tests/report/formats/page.slow.bats writes the pages. Any console error or network request is a failure.
 */
const { execFileSync } = require("node:child_process");
const assert = require("node:assert/strict");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");
const scenarios = require("./scenarios.cjs");

const OFFLINE_FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

async function main([scenario, file]) {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
  const browser = await chromium.launch({ executablePath, args: OFFLINE_FLAGS });
  try {
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, offline: true });
    const url = pathToFileURL(file).href;
    const problems = [];
    page.setDefaultTimeout(60000);
    page.on("console", (message) => problems.push(message.text()));
    page.on("pageerror", (error) => problems.push(error.stack));
    page.on("request", (request) => request.url().startsWith(url) || problems.push(request.url()));
    try {
      await page.goto(url);
      await page.waitForSelector("#tabs a");
      await scenarios[scenario](page);
    } finally {
      assert.deepEqual(problems, []);
    }
  } finally {
    await browser.close();
  }
}

main(process.argv.slice(2)).catch((error) => {
  console.error(error);
  process.exitCode = 1;
});
