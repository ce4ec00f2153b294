// Opens model folders from the disk in the playground, and compares them with the native program.
/* global data */ // the explorer's own, in the functions that run there
"use strict";

const assert = require("assert").strict;
const fs = require("fs");
const path = require("path");

const { browser, count, folder, heed } = require("../browser/support");
const { site } = require("./site");
const { appears, ask, explorerText, inExplorer, inspectorMessage } = require("./support");

const name = "<img src=x> & 模型";
const model = path.join(folder, name);
const stored = path.join(__dirname, "../data");
const words = ["red", "fish", "café", "Ωμέγα", "注意力", "한국어", "🙂", "x²,", "«ça»"];

/** Chooses the folder as the browser's dialog would, and gives the message that follows. */
async function open(chosen) {
  await appears(".heed-pick");
  await browser.run(() => {
    document.querySelector(".heed-inspector").dataset.state = "working"; // until the page has heard of it
  });
  await browser.chooseFolder(".heed input[type=file]", chosen);
  return inspectorMessage();
}

/** A copy of a small model, after `damage` has been done to one of its files. */
function damaged(file, damage) {
  const copy = fs.mkdtempSync(path.join(folder, "damaged-"));
  fs.cpSync(path.join(stored, "reverse-model"), copy, { recursive: true });
  damage(path.join(copy, file));
  return copy;
}

/** What the encoder reads, as the native program's explorer page has it. */
function nativeIds(sentence) {
  heed(["explain", model, sentence, "--out", "native.html"]);
  return /"source":\[([\d,]+)\]/.exec(fs.readFileSync(path.join(folder, "native.html"), "utf8"))[1];
}

const replacing = (from, to) => (file) =>
  fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace(from, to));

const tests = {
  async "a model that was trained natively gives the same tokens and translations"() {
    assert.equal(await open(model), `${name} is open. Type a sentence to translate.`);
    const sentences = ["red fish", "注意力 café 🙂", "Ωμέγα x², «ça» red", "한국어 café".normalize("NFD"),
      "unseen　wörds٣ ǅ", "fish 한국어 fish 注意力"];
    const outputs = heed(["translate", model], `${sentences.join("\n")}\n`).split("\n");
    assert.ok(new Set(outputs).size > 3);
    for (const [i, sentence] of sentences.entries()) {
      assert.equal(await ask(sentence), outputs[i]);
      assert.equal(await inExplorer(() => data.sentences[0].source.join()), nativeIds(sentence));
    }
    assert.equal(await explorerText("#model-name"), name);
    assert.ok(await inExplorer(() => document.querySelectorAll("#curves > svg").length) > 0);
    assert.equal(await count(".heed img"), 0);
  },

  async "a language model continues a text as it does natively"() {
    for (const architecture of ["gpt2", "llama"]) {
      const chosen = path.join(stored, "language-models", architecture);
      assert.match(await open(chosen), /is open\. Type the start of a text\.$/);
      const prompt = "The cat hears";
      const flags = ["--prompt", prompt, "--temperature", "0", "--max-tokens", "40"];
      assert.equal(await ask(prompt), heed(["generate", chosen, ...flags]));
      assert.equal(await explorerText("#model-name"), architecture);
    }
  },

  async "a damaged folder gets a message that names the cause, and a good one opens after it"() {
    const cases = [
      ["model.safetensors", (file) => fs.truncateSync(file, 20000), /model\.safetensors/],
      ["model.safetensors", (file) => fs.writeFileSync(file, Buffer.alloc(99, 255)), /model\.safetensors/],
      ["tokenizer.json", fs.rmSync, /has no tokenizer\.json/],
      ["tokenizer.json", (file) => fs.writeFileSync(file, "[".repeat(1e5)), /tokenizer\.json/],
      ["config.json", (file) => fs.writeFileSync(file, "<b>{"), /config\.json is not valid JSON/],
      ["config.json", replacing('"d_ff": 32', '"d_ff": 64'), /does not fit config\.json/],
    ];
    for (const [file, damage, cause] of cases) {
      const message = await open(damaged(file, damage));
      assert.match(message, /^This folder cannot be opened: /);
      assert.match(message, cause);
    }
    assert.match(await open(path.join(stored, "stored-run/checkpoints")), /no files of a/);
    assert.match(await open(damaged("log.jsonl", (file) => fs.writeFileSync(file, "?\n?\n"))),
      /is open\..* Warning: .*log\.jsonl/);
    assert.equal(await ask("1 2 3"), "3 2 1");
  },

  async "a folder that is too large gets a message"() {
    const huge = damaged("model.safetensors", (file) => fs.truncateSync(file, 5e9)); // it takes no disk space
    assert.match(await open(huge), /too large for a browser: its weights take 5000 MB/);
    assert.match(await open(damaged("config.json", replacing('"d_model": 16', '"d_model": 16384'))),
      /needs about [\d.]+ GB of memory, but only 1\.1 GB is available/);
    assert.match(await open(damaged("tokenizer.json", (file) => fs.truncateSync(file, 5e9))),
      /tokenizer\.json is larger than the limit/);
  },
};

/** Trains natively on reversing words of several scripts. */
function prepare() {
  module.exports.page = site.address;
  const lines = Array.from({ length: 900 }, (_, i) =>
    [...(7 * i).toString(words.length)].map((digit) => words[digit]));
  fs.writeFileSync(path.join(folder, "words.tsv"),
    lines.map((line) => `${line.join(" ")}\t${[...line].reverse().join(" ")}\n`).join(""));
  heed(["train", "--pairs", "words.tsv", "--out", model, "--preset", "toy", "--d-model", "32",
    "--layers", "1", "--batch-tokens", "128", "--warmup", "20", "--threads", "1"]);
}

module.exports = { prepare, tests };
