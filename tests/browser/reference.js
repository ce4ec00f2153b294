// A post-norm Transformer in plain loops, read straight from a model's files. It shares no code
// with heed or the page, so it can say whether the numbers on the page are the model's.
"use strict";

const fs = require("fs");

/** Returns a function from a tensor's name to its values, which may be in several files. */
function readTensors(folder) {
  const files = fs.readdirSync(folder).filter((name) => name.endsWith(".safetensors")).map((name) => {
    const bytes = fs.readFileSync(`${folder}/${name}`);
    const start = 8 + Number(bytes.readBigUInt64LE(0));
    return { header: JSON.parse(bytes.toString("utf8", 8, start)), data: bytes.subarray(start) };
  });
  return (name) => {
    const { header, data } = files.find((file) => name in file.header);
    const { dtype, shape, data_offsets: [from, to] } = header[name];
    // A bfloat16 is the upper half of a float32.
    const size = { F32: 4, BF16: 2 }[dtype];
    const values = range((to - from) / size).map((i) => Buffer.concat(
      [Buffer.alloc(4 - size), data.subarray(from + size * i, from + size * (i + 1))]).readFloatLE());
    if (shape.length === 1) return values;
    return range(shape[0]).map((row) => values.slice(row * shape[1], (row + 1) * shape[1]));
  };
}

const range = (count) => Array.from({ length: count }, (_, i) => i);
const total = (values) => values.reduce((a, b) => a + b, 0);
const dot = (a, b) => total(a.map((x, i) => x * b[i]));

function softmax(scores) {
  const powers = scores.map((score) => Math.exp(score - Math.max(...scores)));
  return powers.map((power) => power / total(powers));
}

/** One head's workings. */
function attendHead(query, key, value, causal) {
  const width = query[0].length;
  const dots = query.map((q) => key.map((k) => dot(q, k)));
  const masked = dots.map((row, i) =>
    row.map((x, j) => (causal && j > i ? -Infinity : x / Math.sqrt(width))));
  const weights = masked.map(softmax);
  const context = weights.map((row) => range(width).map((c) => dot(row, value.map((v) => v[c]))));
  return { query, key, value, dots, masked, weights, context };
}

/** Returns each head's workings, by module path, and the probabilities of each next token. */
function forward(folder, source, target) {
  const config = JSON.parse(fs.readFileSync(`${folder}/config.json`, "utf8"));
  const tensor = readTensors(folder);
  const [width, headWidth] = [config.d_model, config.d_model / config.heads];
  const embedding = tensor("embedding.weight");
  const attention = {};

  const embed = (ids) => ids.map((id, position) => embedding[id].map((x, c) => {
    const angle = position / 10000 ** ((c - c % 2) / width);
    return x * Math.sqrt(width) + (c % 2 ? Math.cos(angle) : Math.sin(angle));
  }));
  const linear = (path, rows) => {
    const [weight, bias] = [tensor(`${path}.weight`), tensor(`${path}.bias`)];
    return rows.map((row) => weight.map((weights, i) => dot(weights, row) + bias[i]));
  };
  const addAndNorm = (path, rows, changes) => {
    const [gain, bias] = ["weight", "bias"].map((name) => tensor(`${path}_residual.norm.${name}`));
    return rows.map((row, i) => {
      const sums = row.map((x, c) => x + changes[i][c]);
      const centred = sums.map((x) => x - total(sums) / width);
      const deviation = Math.sqrt(dot(centred, centred) / width + 1e-5);
      return centred.map((x, c) => x / deviation * gain[c] + bias[c]);
    });
  };
  const attend = (path, rows, memory, causal) => {
    attention[path] = range(config.heads).map((head) => {
      const project = (name, input) => linear(`${path}.${name}`, input)
        .map((row) => row.slice(head * headWidth, (head + 1) * headWidth));
      return attendHead(project("query", rows), project("key", memory), project("value", memory), causal);
    });
    const joined = rows.map((_, i) => attention[path].flatMap((head) => head.context[i]));
    return addAndNorm(path, rows, linear(`${path}.output`, joined));
  };
  const feedForward = (path, rows) => addAndNorm(path, rows,
    linear(`${path}.down`, linear(`${path}.up`, rows).map((row) => row.map((x) => Math.max(x, 0)))));

  let memory = embed(source);
  for (const layer of range(config.encoder_layers).map((i) => `encoder.layers.${i}`)) {
    memory = feedForward(`${layer}.feed_forward`, attend(`${layer}.self_attention`, memory, memory));
  }
  let states = embed(target);
  for (const layer of range(config.decoder_layers).map((i) => `decoder.layers.${i}`)) {
    states = attend(`${layer}.self_attention`, states, states, true);
    states = feedForward(`${layer}.feed_forward`, attend(`${layer}.cross_attention`, states, memory));
  }
  return { attention, probabilities: states.map((row) => softmax(embedding.map((e) => dot(e, row)))) };
}

module.exports = { attendHead, dot, forward, range, readTensors, softmax, total };
