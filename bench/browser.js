// node bench/browser.js PATH_TO_HEED SITE: the playground's training speed in Chromium, against the native
// program's on one thread. Both train the toy preset on reverse, and they take turns.
"use strict";

const fs = require("fs");
const os = require("os");
const path = require("path");

const { browser, folder, heed, text } = require("../tests/browser/support");
const { site } = require("../tests/site/site");
const { appears, progress, reaches, trainingEnds } = require("../tests/site/support");

const rounds = 3;
const steps = 200;

/** Target tokens a second in the training steps alone. */
function native(round) {
  const out = path.join(folder, `run-${round}`);
  heed(["train", "--task", "reverse", "--preset", "toy", "--threads", "1", "--steps", `${steps}`,
    "--save-every", `${steps}`, "--out", out]);
  const rows = fs.readFileSync(path.join(out, "log.jsonl"), "utf8").trim().split("\n");
  return JSON.parse(rows.pop()).target_tokens_per_second;
}

/** The same, on a fresh page, and the longest that the page went without drawing, in milliseconds. */
async function inBrowser() {
  await browser.open(site.address);
  await appears(".heed-train");
  await browser.run(() => {
    window.frameTimes = [];
    const note = (time) => window.frameTimes.push(time) && requestAnimationFrame(note);
    requestAnimationFrame(note);
  });
  await browser.click(".heed-train");
  await reaches(steps);
  await browser.click(".heed-train");
  await trainingEnds();
  const { step, speed } = await progress();
  if (step < steps) throw new Error(await text(".heed-message"));
  const times = await browser.run(() => window.frameTimes);
  const pause = Math.max(...times.slice(1).map((time, i) => time - times[i]));
  return { speed, pause };
}

const median = (values) => [...values].sort((a, b) => a - b)[values.length >> 1];

async function main() {
  await site.open(process.argv[3]);
  await browser.start();
  const [natives, browsers] = [[], []];
  for (let round = 0; round < rounds; round++) {
    natives.push(native(round));
    browsers.push(await inBrowser());
    console.log(`native ${natives[round].toFixed(0)}, browser ${browsers[round].speed}`);
  }
  const [ours, theirs] = [median(browsers.map(({ speed }) => speed)), median(natives)];
  const { product } = await browser.send("Browser.getVersion");
  console.log(`${os.cpus()[0].model}, ${product}, medians of ${rounds} runs of ${steps} steps
native, one thread:  ${theirs.toFixed(0)} target tokens a second
in the browser:      ${ours} (${(ours / theirs).toFixed(2)} of native)
longest pause between two frames: ${Math.max(...browsers.map(({ pause }) => pause)).toFixed(0)} ms`);
  if (3 * ours < theirs) throw new Error("that is less than a third of the native speed");
}

main().finally(async () => {
  await browser.stop();
  fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
});
