/* Starts Debian's Chromium or Firefox, headless and with no use for a network. */
const { execFileSync } = require("node:child_process");
const puppeteer = require("puppeteer-core");

const BROWSERS = {
  chromium: {
    browser: "chrome",
    args: [
      "--no-sandbox",
      "--disable-gpu",
      "--disable-quic",
      "--disable-component-update",
      "--host-resolver-rules=MAP * ~NOTFOUND",
    ],
  },
  "firefox-esr": {
    browser: "firefox",
    extraPrefsFirefox: {
      "network.dns.disabled": true,
      "fission.autostart": false,
      "dom.ipc.processPrelaunch.enabled": false,
    },
  },
};

exports.launch = (program) =>
  puppeteer.launch({
    ...BROWSERS[program],
    executablePath: execFileSync("sh", ["-c", 'command -v "$0"', program]).toString().trim(),
    timeout: 300000,
    protocolTimeout: 300000,
  });
