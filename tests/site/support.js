// What the site's tests share: waiting for the page, and the playground's controls.
"use strict";

const assert = require("assert").strict;

const { browser, text } = require("../browser/support");

/** Waits until the function gives something true, and returns that. The limit only ends a hang. */
async function until(condition, what) {
  for (let tries = 0; tries < 6000; tries++) {
    const result = await condition();
    if (result) return result;
    await new Promise((resolve) => setTimeout(resolve, 200));
  }
  throw new Error(`gave up waiting for ${what}`);
}

const has = (selector) => browser.run((s) => document.querySelector(s) !== null, selector);
const appears = (selector) => until(() => has(selector), selector);
const hasFocus = (selector) => browser.run((s) => document.activeElement.matches(s), selector);

async function assertNoSidewaysScroll() {
  const overflow = () => document.documentElement.scrollWidth - document.documentElement.clientWidth;
  assert.equal(await browser.run(overflow), 0);
}

/** Chooses in one of the playground's lists with the arrow keys. */
async function choose(name, value) {
  const list = `.heed select[name=${name}]`;
  const steps = await browser.run((s, wanted) => {
    const { options, selectedIndex } = document.querySelector(s);
    return [...options].findIndex((option) => option.text === wanted) - selectedIndex;
  }, list, String(value));
  for (let i = 0; i < Math.abs(steps); i++) await browser.press(steps > 0 ? "ArrowDown" : "ArrowUp", list);
}

const trainingEnds = () => appears("[data-heed-playground][data-state=idle]");

/** The step that the playground's newest run has reached, and its target tokens a second. */
async function progress() {
  const [step = 0, , speed] = ((await text(".heed-speed")).match(/[\d,]+/g) || [])
    .map((number) => Number(number.replace(/,/g, "")));
  return { step, speed };
}

const reaches = (step) => until(async () =>
  (await progress()).step >= step || await has("[data-heed-playground][data-state=idle]"), `step ${step}`);

/** Presses Train, and then Stop once that step is reached. */
async function trainUntil(step) {
  await browser.click(".heed-train");
  await reaches(step);
  await browser.click(".heed-train");
  await trainingEnds();
}

/** Waits until the lower half of the playground has done its work, and gives its message. */
async function inspectorMessage() {
  await appears(".heed-inspector:not([data-state=working])");
  return text(".heed-inspector .heed-message");
}

/** Types an input and presses Enter. Gives the model's output, or nothing if it was refused. */
async function ask(input) {
  await browser.run(() => {
    const box = document.querySelector(".heed-ask input");
    box.value = "";
    box.focus();
  });
  await browser.type(input);
  await browser.press("Enter");
  await inspectorMessage();
  return text(".heed-result output");
}

/** Calls a function in the explorer's frame, once that has loaded. */
async function inExplorer(action, ...values) {
  const hasLoaded = () => location.pathname === "srcdoc" && document.readyState === "complete";
  await until(() => browser.runInFrame(hasLoaded), "the explorer");
  return browser.runInFrame(action, ...values);
}

const explorerText = (selector) => inExplorer((s) => document.querySelector(s).textContent, selector);

module.exports = {
  appears, ask, assertNoSidewaysScroll, choose, explorerText, has, hasFocus, inExplorer, inspectorMessage,
  progress, reaches, trainUntil, trainingEnds, until,
};
