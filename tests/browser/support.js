// What the tests of both pages use: the program, a folder, the browser and some checks.
"use strict";

const assert = require("assert").strict;
const { spawnSync } = require("child_process");
const fs = require("fs");
const os = require("os");
const path = require("path");

const Browser = process.argv.includes("--firefox")
  ? require("./firefox").Firefox
  : require("./chromium").Chromium;

const program = path.resolve(process.argv[2]);
const folder = fs.mkdtempSync(path.join(os.tmpdir(), "heed-browser-"));
const browser = new Browser(path.join(folder, "profile"));

function attempt(words, input) {
  return spawnSync(program, words, { input, encoding: "utf8", cwd: folder });
}

function heed(words, input) {
  const { status, stdout, stderr, error } = attempt(words, input);
  assert.equal(status, 0, `heed ${words[0]}: ${error || stderr}`);
  return stdout.replace(/\n$/, "");
}

/** What is shown, rounded to `decimals`, must be what is expected, give or take float32's error. */
function assertShown(shown, expected, decimals) {
  assert.equal(shown.length, expected.length);
  const close = (x, i) => x === expected[i] || Math.abs(x - expected[i]) < 0.5 / 10 ** decimals + 2e-4;
  assert.ok(shown.every(close), `the page shows ${shown}, but should show ${expected}`);
}

const text = async (selector) => (await browser.texts(selector))[0];
const count = async (selector) => (await browser.texts(selector)).length;

/** Chooses a head and a query. The arithmetic and the heat map must then be those of `head`. */
async function assertHeadShown(index, query, head) {
  await browser.click("#heads .choice", index);
  await browser.click("#map .choice", query);
  const scores = head.dots[query].map((x) => x / Math.sqrt(head.query[0].length));
  assertShown(await browser.numbers("#arithmetic .dot"), head.dots[query], 2);
  assertShown(await browser.numbers("#arithmetic .score"), scores, 2);
  assertShown(await browser.numbers("#arithmetic .seen"), head.masked[query], 2);
  assertShown(await browser.numbers("#arithmetic .weight"), head.weights[query], 3);

  const cells = await browser.run(() => [...document.querySelectorAll("#map td")].map((td) => td.title));
  assert.deepEqual(cells.map((title) => title === "masked"), head.masked.flat().map((x) => x === -Infinity));
  assertShown(cells.map((title) => Number(title.split(": ").pop()) || 0), head.weights.flat(), 3);
}

async function assertVectorsShown(head, query, key) {
  assertShown(await browser.numbers("#vectors td"), [
    head.query[query], head.key[key], head.query[query].map((q, i) => q * head.key[key][i]), head.value[key],
    head.value[key].map((v) => v * head.weights[query][key]), head.context[query],
  ].flat(), 2);
}

/** The ids of the parts of the page that the Tab key reaches. */
async function tabStops() {
  const reached = new Set();
  for (let presses = 0; presses < 60; presses++) {
    await browser.press("Tab");
    reached.add(await browser.run(() => (document.activeElement.closest("[id]") || {}).id));
  }
  return reached;
}

module.exports = {
  assertHeadShown, assertShown, assertVectorsShown, attempt, browser, count, folder, heed, tabStops, text,
};
