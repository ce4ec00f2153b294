// Presses the lessons' Run buttons: a few by default, and others with --lessons=all or --lessons=3,14.
"use strict";

const assert = require("assert").strict;
const fs = require("fs");
const path = require("path");

const { browser, count, text } = require("../browser/support");
const { site } = require("./site");
const { appears, assertNoSidewaysScroll, has, hasFocus, until } = require("./support");

const quick = 1;
const slow = 9; // it trains for some seconds

const marker = (number) => `data-heed-lesson="${number}"`;

/** Opens the lesson's page, and gives the selector of its Run button's place. */
async function openLesson(number, { language, ...screen } = {}) {
  await browser.open(await site.pageWith(marker(number), language), screen);
  await appears(`[${marker(number)}] button`);
  return `[${marker(number)}]`;
}

const isRunning = async () => (await browser.workers()).some((url) => url.endsWith("worker/lesson.js"));
const ends = (place) => appears(`${place}:is([data-state=passed], [data-state=failed])`);

/** What the lesson's page shows of the native program's figures. */
function figureCount(number) {
  const figures = fs.readdirSync(path.join(__dirname, "../../notebooks-md/figures"));
  return figures.filter((name) => name.startsWith(`${String(number).padStart(2, "0")}-`)).length;
}

async function assertClaimsHold(number) {
  const place = await openLesson(number);
  await browser.click(`${place} .heed-main`);
  await ends(place);
  const claims = await browser.texts(`${place} .heed-claim`);
  const everything = (await browser.texts(`${place} :is(.heed-message, .heed-output > *)`)).join("\n");
  assert.ok(claims.length > 0 && claims.every((claim) => claim.startsWith("✓ ")), everything);
  assert.equal(await text(`${place} .heed-message`), `${claims.length} of ${claims.length} claims held.`);
  assert.ok(await has(`${place}[data-state=passed]`));

  const [titles, hints] = [await browser.texts(`${place} .heed-stage strong`),
    await browser.texts(`${place} .heed-stage span`)];
  assert.ok(titles.length > 1 && titles.every((title, i) => title.startsWith(`${i + 1}. `) && hints[i]));
  assert.doesNotMatch(everything, /\[Enter|^== |^Figure: /m);
  const widths = await browser.run((s) => Promise.all([...document.querySelectorAll(s)].map((image) =>
    image.decode().then(() => image.naturalWidth))), `${place} img`);
  assert.equal(widths.filter((width) => width > 100).length, figureCount(number));
}

const tests = {
  async "Stop ends a lesson in the middle, and it starts again from its first stage"() {
    const place = await openLesson(slow);
    for (let round = 0; round < 2; round++) {
      await browser.click(`${place} .heed-main`);
      await appears(`${place} .heed-claim`);
      assert.equal(await text(`${place} .heed-main`), "Stop");
      assert.ok(await isRunning());
      await browser.click(`${place} .heed-main`);
      assert.ok(await has(`${place}[data-state=stopped]`));
      await until(async () => !await isRunning(), "the worker's end");
      const titles = await browser.texts(`${place} .heed-stage strong`);
      assert.equal(titles.filter((title) => title.startsWith("1. ")).length, 1);
    }
  },

  async "the keyboard alone goes through a lesson, a stage at a time"() {
    const place = await openLesson(quick);
    await browser.press("Tab", `${place} .heed-main`);
    await browser.press(" ");
    await browser.press("Enter", `${place} .heed-main`);
    for (let stage = 1; ; stage++) {
      await appears(`${place}:not([data-state=running])`);
      if (await has(`${place}[data-state=passed]`)) return assert.ok(stage > 3);
      assert.equal(await count(`${place} .heed-stage`), stage);
      assert.ok(await has(`${place} .heed-stage + .heed-next:last-child`) && await hasFocus(".heed-next"));
      await browser.press("Enter");
    }
  },

  async "a Chinese page has Chinese controls, and the output fits a phone"() {
    const place = await openLesson(quick, { language: "zh", width: 360, scheme: "dark" });
    assert.equal(await text(`${place} .heed-main`), "运行本课程序");
    await browser.click(`${place} .heed-main`);
    await ends(place);
    assert.match(await text(`${place} .heed-message`), /^共 (\d+) 条结论，\1 条成立。$/);
    await assertNoSidewaysScroll();
  },
};

async function prepare() {
  module.exports.page = await site.pageWith(marker(quick));
  const option = process.argv.find((word) => word.startsWith("--lessons="));
  let numbers = option ? option.split("=")[1].split(",").map(Number) : [quick, 2, 6, slow];
  if (option === "--lessons=all") {
    const html = (await site.pages()).map((page) => page.html).join("");
    numbers = [...html.matchAll(/data-heed-lesson="(\d+)"/g)].map((match) => Number(match[1]));
  }
  for (const number of numbers) tests[`lesson ${number}'s claims hold`] = () => assertClaimsHold(number);
}

module.exports = { prepare, tests };
