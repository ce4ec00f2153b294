// node main.js PATH_TO_HEED [SUITE...]: runs the tests of each page in one browser.
"use strict";

const assert = require("assert").strict;
const fs = require("fs");

const { browser, folder } = require("./support");

const suites = { translator: require("./translator_test"), language_model: require("./language_model_test") };

/** Every test starts on a fresh page, and must end with a silent console and no request made. */
async function check(page, test) {
  browser.complaints = [];
  browser.requests = [];
  await browser.open(page);
  await test();
  assert.deepEqual(browser.complaints, []);
  assert.deepEqual(browser.requests.filter((url) => !/^file:.*\.html$/.test(url)), []);
}

async function main() {
  await browser.start();
  let [passed, failed] = [0, 0];
  for (const suite of process.argv.length > 3 ? process.argv.slice(3) : Object.keys(suites)) {
    const { page, prepare, tests } = suites[suite];
    await prepare();
    for (const [name, test] of Object.entries(tests)) {
      try {
        await check(page, test);
        passed++;
      } catch (error) {
        console.log(`FAILED: ${suite}: ${name}\n${error.stack}\n`);
        failed++;
      }
    }
  }
  console.log(`${passed} passed, ${failed} failed`);
  return failed === 0 ? 0 : 1;
}

main().catch((error) => {
  console.log(`${error.stack}\n0 passed, 1 failed`);
  return 1;
}).then(async (status) => {
  await browser.stop();
  fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  process.exitCode = status;
});
