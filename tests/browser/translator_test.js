// Trains a small translator, has heed explain it, and uses the page as a reader would.
"use strict";

const assert = require("assert").strict;
const fs = require("fs");
const path = require("path");

const { forward, softmax } = require("./reference");
const { assertHeadShown, assertShown, assertVectorsShown, attempt, browser, count, folder, heed, tabStops,
  text } = require("./support");

const model = path.join(folder, "<b>model & co");
const page = path.join(folder, "page.html");

const sentence = "red fish swims under small boats";
const awkward = "</script><!-- \"a\" & 'b' 注意 🙂 <img src=x>";
let reference;

/** A short run on reversing words, which leaves the model unsure enough for the beam to matter. */
function train(out, ...flags) {
  const words = [...sentence.split(" "), "</script>", "注意", "🙂"];
  const lines = Array.from({ length: 400 }, (_, i) =>
    (i * i * 31 + i).toString(words.length).split("").map((digit) => words[digit]));
  const pairs = lines.map((line) => `${line.join(" ")}\t${[...line].reverse().join(" ")}\n`);
  fs.writeFileSync(path.join(folder, "pairs.tsv"), pairs.join(""));
  heed(["train", "--pairs", "pairs.tsv", "--out", out, "--preset", "toy", "--vocab-size", "320",
    "--batch-tokens", "256", "--warmup", "1", "--valid-size", "20", "--threads", "1", ...flags]);
}

const spelt = (tokens) => tokens.join("").replace(/␣/g, " ");
const idsOf = (line) => heed(["bpe", "encode", `${model}/tokenizer.json`, "--ids"], `${line}\n`)
  .split(" ").map(Number);

/** [text, score] of each finished hypothesis, as `heed translate` ranks them. */
function translations(alpha, beam = 5) {
  const fields = heed(["translate", model, "--beam", `${beam}`, "--n-best", `${beam}`, "--alpha", `${alpha}`],
    `${sentence}\n`).split("\t");
  return fields.flatMap((field, i) => (i % 2 ? [] : [[field, Number(fields[i + 1])]]));
}

const tests = {
  async "the merges replay from characters to the tokenizer's own tokens"() {
    assert.equal(await count("#merge-tokens .chip"), sentence.length + 1);
    await browser.click("#merge-stepper button", 2);
    assert.match(await text("#merge-status"), /^Merge 1 of/);
    assert.ok(await count("#merge-tokens .fresh") > 0);
    await browser.press("End", "#merge-stepper input");
    const tokens = await browser.texts("#merge-tokens .token");
    assert.equal(spelt(tokens), ` ${sentence}`);
    assert.deepEqual([...tokens, "<eos>"], await browser.texts("#source-tokens .token"));
    assert.deepEqual(await browser.numbers("#source-tokens small"), [...idsOf(sentence), 2]);

    await browser.click("#merge-stepper .play");
    assert.equal(await text("#merge-stepper .play"), "Pause");
    assert.ok(await count("#merge-tokens .chip") > tokens.length);
  },

  async "a block of the diagram shows its real shapes and selects its attention"() {
    await browser.click("#layer-chooser .choice", 1);
    await browser.click("[data-path='encoder.layers.1.self_attention']");
    assert.match(await text("#head-title"), /^Encoder self-attention, layer 1/);
    const length = idsOf(sentence).length + 1;
    assert.ok((await browser.texts("#block tr")).includes(`weights[2, ${length}, ${length}]`));
    await browser.click("[data-path='decoder.layers.1.feed_forward']");
    assert.ok((await browser.texts("#block tr")).includes("up.weight[48, 32]"));
    for (let block = 0; block < await count(".block"); block++) {
      await browser.click(".block", block);
      assert.ok(await count("#block tr") > 0);
    }
  },

  async "every head's products, scores, mask and weights are the model's"() {
    const heads = ["encoder.layers.N.self_attention", "decoder.layers.N.self_attention",
      "decoder.layers.N.cross_attention"].flatMap((kind) =>
      [0, 1].flatMap((layer) => reference.attention[kind.replace("N", layer)]));
    assert.equal(await count("#heads .choice"), heads.length);
    for (const [index, head] of heads.entries()) {
      await assertHeadShown(index, index % head.weights.length, head);
    }
  },

  async "the vectors of a query and a key are the model's, in full"() {
    const head = reference.attention["encoder.layers.0.self_attention"][1];
    await browser.click("#heads .choice", 1);
    await browser.click("#map tbody tr", 3);
    await browser.click("#arithmetic .dot", 1);
    await assertVectorsShown(head, 3, 1);
  },

  async "without the scaling softmax sharpens, and the mask still holds"() {
    const head = reference.attention["decoder.layers.0.self_attention"][0];
    await browser.click("#heads .choice", 4);
    await browser.click("#map .choice", 2);
    await browser.click("#scaling");
    const weights = await browser.numbers("#arithmetic .weight");
    assertShown(weights, softmax(head.masked[2].map((x) => 4 * x)), 3);
    assert.ok(Math.max(...weights) > Math.max(...head.weights[2]));
    assert.equal(await count("#what-if[hidden]"), 0);
    await browser.click("#scaling");
    assertShown(await browser.numbers("#arithmetic .weight"), head.weights[2], 3);
  },

  async "lines join a query to the keys that it weighs"() {
    const { weights } = reference.attention["encoder.layers.0.self_attention"][0];
    await browser.click("#heads .choice", 0);
    await browser.click("#view-chooser .choice", 1);
    await browser.click("#map .choice", 1);
    const widths = await browser.run(() =>
      [...document.querySelectorAll(".lines .chosen path")].map((p) => p.getAttribute("stroke-width")));
    assertShown(widths.map((width) => (width - 1) / 4), weights[1].filter((w) => w >= 0.01), 2);
  },

  async "each step's likeliest tokens have the model's probabilities"() {
    assert.equal(await count("#steps .choice"), reference.probabilities.length);
    for (const [step, probabilities] of reference.probabilities.entries()) {
      await browser.click("#steps .choice", step);
      const best = [...probabilities].sort((a, b) => b - a).slice(0, 10);
      const shown = await browser.numbers("#candidates tbody td:last-child");
      assertShown(shown.slice(0, 10), best.map(Math.log), 3);
    }
  },

  async "α ranks the hypotheses as `heed translate` does, and the tree marks the winner"() {
    for (const [key, alpha] of [[undefined, 1], ["Home", 0], ["End", 2]]) {
      if (key) await browser.press(key, "#alpha");
      const expected = translations(alpha);
      assert.deepEqual(await browser.texts("#ranking tbody bdi"), expected.map(([output]) => output));
      assertShown(await browser.numbers("#ranking tbody td:last-child"), expected.map(([, s]) => s), 3);
      const winner = spelt(await browser.texts("#tree .winner > text:not(.sum)"));
      assert.equal(winner.replace(/^<bos> ?|(<eos>)? ✓$/g, ""), expected[0][0]);

      const [[output, score]] = translations(alpha, 1);
      assert.equal(await text("#ranking .greedy bdi"), output);
      assertShown(await browser.numbers("#ranking .greedy td:last-child"), [score], 3);
    }
    const finished = await browser.numbers("#tree .finished .sum");
    assertShown(finished.sort((a, b) => b - a), translations(0).map(([, sum]) => sum), 2);
  },

  async "the tree grows step by step"() {
    const visible = () => browser.run(() => [...document.querySelectorAll("#tree .node")]
      .filter((node) => getComputedStyle(node).visibility === "visible").map((node) => node.classList[1]));
    await browser.press("Home", "#search-stepper input");
    assert.deepEqual(await visible(), [...Array(1 + 5).fill("kept"), ...Array(5).fill("pruned")]);
    await browser.click("#search-stepper button", 2);
    assert.equal((await visible()).length, 1 + 10 + 10);
    assert.match(await text("#search-status"), /^Step 2 of/);
  },

  async "the training log is drawn, and a model without one says so"() {
    const labels = await browser.texts("#curves svg text");
    assert.ok(labels.some((label) => /validation/i.test(label)));
    assert.ok(labels.some((label) => /learning rate/i.test(label)));
    heed(["average", model, model, "--out", "bare"]);
    heed(["explain", "bare", sentence, "--out", "bare.html"]);
    await browser.open(path.join(folder, "bare.html"));
    assert.match(await text("#curves"), /no training log/);
    assert.equal(await count("#sentence-chooser[hidden]"), 1);
  },

  async "a damaged log costs the page only its curves"() {
    heed(["average", model, model, "--out", "damaged"]);
    fs.writeFileSync(path.join(folder, "damaged/log.jsonl"), "{\"step\": 1\n");
    const { status, stderr } = attempt(["explain", "damaged", sentence, "--out", "damaged.html"]);
    assert.equal(status, 0);
    assert.match(stderr, /no training curves: .*log\.jsonl, line 1/);
  },

  async "markup, quotes, Chinese and emoji stay text"() {
    await browser.press("ArrowDown", "#sentence");
    assert.equal(await text("#input"), awkward);
    assert.equal(await text("#model-name"), path.basename(model));
    assert.equal(await text("#output"), heed(["translate", model], `${awkward}\n`));
    const tokens = spelt(await browser.texts("#source-tokens .token"));
    assert.ok(tokens.includes("</script>") && tokens.includes("注意 🙂"), tokens);
    assert.equal(await count("img, h1 b"), 0);
    await browser.press("ArrowDown");
    assert.equal(await text("#input"), "red␛[2J␊fish");
  },

  async "the keyboard reaches every control, and works it"() {
    const reached = await tabStops();
    for (const id of ["sentence", "merge-stepper", "layer-chooser", "diagram", "heads", "view-chooser",
      "scaling", "map", "arithmetic", "vectors-title", "steps", "search-stepper", "tree", "alpha"]) {
      assert.ok(reached.has(id), `Tab never reaches #${id}`);
    }
    await browser.press("Enter", "[data-path$='self_attention']");
    const title = await text("#head-title");
    assert.match(title, /^Encoder/);
    await browser.press("ArrowRight", "#heads :checked");
    assert.notEqual(await text("#head-title"), title);
    await browser.press("ArrowDown", "#map :checked");
    await browser.press("ArrowDown");
    assert.equal(await browser.run(() => document.querySelector("#map .chosen").dataset.query), "4");
    await browser.press(" ", "#scaling");
    assert.equal(await count("#what-if[hidden]"), 0);
  },

  async "it fits a narrow window, and has a dark form"() {
    const brightness = () => browser.run(() => [
      Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]),
      Number(getComputedStyle(document.body).color.match(/\d+/)[0])]);
    const [paper, ink] = await brightness();
    await browser.open(page, { width: 360, scheme: "dark" });
    const [darkPaper, darkInk] = await brightness();
    assert.ok(paper > 200 && ink < 60 && darkPaper < 60 && darkInk > 200);
    for (const view of [0, 1, 0]) {
      await browser.click("#view-chooser .choice", view);
      assert.ok(await browser.run(() => document.documentElement.scrollWidth <= 360));
      await browser.press("ArrowDown", "#sentence");
    }
  },

  async "a pre-norm model of one layer and one head, with a beam of one, has a page too"() {
    train("least", "--norm", "pre", "--d-model", "8", "--heads", "1", "--layers", "1", "--steps", "2");
    heed(["explain", "least", "red", "--beam", "1", "--out", "least.html"]);
    await browser.open(path.join(folder, "least.html"));
    assert.equal(await count("#heads .choice"), 3);
    assert.equal(await count("[data-path='encoder.norm']"), 1);
    assert.equal(await count("#ranking tbody tr"), 1);
  },

  async "what cannot be shown is refused, and an earlier page is left as it was"() {
    train("many", "--d-model", "64", "--heads", "64", "--layers", "6", "--steps", "2");
    train("wide", "--d-model", "64", "--heads", "64", "--layers", "3", "--steps", "2");
    const before = fs.readFileSync(page);
    for (const [words, status, message] of [
      [[model, "red ".repeat(101), "--out", page], 1, /101 tokens, but at most 100/],
      [[model, "red", " ", "--out", page], 1, /sentence 2: the sentence is empty/],
      [[model, ...Array(51).fill("red"), "--out", page], 1, /1 to 50 sentences/],
      [["many", "red", "--out", page], 1, /1152 attention heads/],
      [["wide", "red ".repeat(100), "--beam", "1", "--out", page], 1, /over 40 MB/],
      [[model, "red", "--out", `${model}/config.json`], 2, /ends in \.html/],
    ]) {
      const result = attempt(["explain", ...words]);
      assert.match(result.stderr, message);
      assert.equal(result.status, status);
    }
    assert.deepEqual(fs.readFileSync(page), before);
  },
};

async function prepare() {
  train(model, "--norm", "post", "--d-model", "32", "--heads", "2", "--layers", "2", "--d-ff", "48",
    "--steps", "150");
  heed(["explain", model, sentence, awkward, "red\x1b[2J\nfish", "--out", page]);
  await browser.open(page);
  const target = await browser.run("() => data.sentences[0].target");
  reference = forward(model, [...idsOf(sentence), 2], target);
}

module.exports = { page, prepare, tests };
