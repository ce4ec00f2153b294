// GPT-2 and Llama in plain loops, read straight from a model's files. Like reference.js, this shares
// no code with heed or the page.
"use strict";

const fs = require("fs");

const { attendHead, dot, range, readTensors, total } = require("./reference");

const add = (a, b) => a.map((row, i) => row.map((x, c) => x + b[i][c]));
const columns = (rows, index, width) => rows.map((row) => row.slice(index * width, (index + 1) * width));
const joined = (heads) => heads[0].context.map((_, i) => heads.flatMap((head) => head.context[i]));
const project = (weight, rows) => rows.map((row) => weight.map((weights) => dot(weights, row)));

/** With the names of the first GPT-2, which have no prefix. */
function gpt2(config, tensor) {
  const norm = (path, rows) => {
    const [gain, bias] = [tensor(`${path}.weight`), tensor(`${path}.bias`)];
    return rows.map((row) => {
      const centred = row.map((x) => x - total(row) / row.length);
      const deviation = Math.sqrt(dot(centred, centred) / row.length + config.layer_norm_epsilon);
      return centred.map((x, c) => x / deviation * gain[c] + bias[c]);
    });
  };
  const linear = (path, rows) => {
    const [weight, bias] = [tensor(`${path}.weight`), tensor(`${path}.bias`)];
    return rows.map((row) => bias.map((b, out) => b + dot(row, weight.map((weights) => weights[out]))));
  };
  const gelu = (x) => x / 2 * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (x + 0.044715 * x ** 3)));
  const table = tensor("wte.weight");
  return {
    layers: config.n_layer,
    embed: (ids) => add(ids.map((id) => table[id]), tensor("wpe.weight")),
    layer(index, input) {
      const path = `h.${index}`;
      const all = linear(`${path}.attn.c_attn`, norm(`${path}.ln_1`, input));
      const part = (which, head) => columns(all, which * config.n_head + head, config.n_embd / config.n_head);
      const heads = range(config.n_head).map((h) => attendHead(part(0, h), part(1, h), part(2, h), true));
      const rows = add(input, linear(`${path}.attn.c_proj`, joined(heads)));
      const hidden = linear(`${path}.mlp.c_fc`, norm(`${path}.ln_2`, rows)).map((row) => row.map(gelu));
      return { heads, rows: add(rows, linear(`${path}.mlp.c_proj`, hidden)) };
    },
    logits: (rows) => project(table, norm("ln_f", rows)),
  };
}

function llama(config, tensor) {
  const { head_dim: width, num_attention_heads: queryHeads, num_key_value_heads: keyHeads } = config;
  const theta = (config.rope_parameters || config).rope_theta;
  const norm = (path, rows) => {
    const gain = tensor(`${path}.weight`);
    return rows.map((row) =>
      row.map((x, c) => gain[c] * x / Math.sqrt(dot(row, row) / row.length + config.rms_norm_eps)));
  };
  const linear = (path, rows) => project(tensor(`${path}.weight`), rows);
  // Element c turns together with element c + width / 2.
  const rotate = (rows) => rows.map((row, position) => row.map((x, c) => {
    const angle = position / theta ** (2 * (c % (width / 2)) / width);
    return x * Math.cos(angle) + (c < width / 2 ? -row[c + width / 2] : row[c - width / 2]) * Math.sin(angle);
  }));
  const table = tensor("model.embed_tokens.weight");
  return {
    layers: config.num_hidden_layers,
    embed: (ids) => ids.map((id) => table[id]),
    layer(index, input) {
      const path = `model.layers.${index}`;
      const normed = norm(`${path}.input_layernorm`, input);
      const part = (name, head) => columns(linear(`${path}.self_attn.${name}_proj`, normed), head, width);
      const heads = range(queryHeads).map((head) => {
        const shared = Math.floor(head * keyHeads / queryHeads);
        return attendHead(rotate(part("q", head)), rotate(part("k", shared)), part("v", shared), true);
      });
      const rows = add(input, linear(`${path}.self_attn.o_proj`, joined(heads)));
      const [gate, up] = ["gate", "up"].map((name) =>
        linear(`${path}.mlp.${name}_proj`, norm(`${path}.post_attention_layernorm`, rows)));
      const hidden = gate.map((row, i) => row.map((x, c) => x / (1 + Math.exp(-x)) * up[i][c]));
      return { heads, rows: add(rows, linear(`${path}.mlp.down_proj`, hidden)) };
    },
    logits: (rows) =>
      project(config.tie_word_embeddings ? table : tensor("lm_head.weight"), norm("model.norm", rows)),
  };
}

/** Returns every head's workings, layer after layer, and the logits after 0, 1, 2... layers. */
function forward(folder, ids) {
  const read = (name) => JSON.parse(fs.readFileSync(`${folder}/${name}`, "utf8"));
  const config = read("config.json");
  const model = { gpt2, llama }[config.model_type](config, readTensors(folder));
  const tokens = Object.keys(read("tokenizer.json").model.vocab).length;
  const [states, heads] = [[model.embed(ids)], []];
  for (const index of range(model.layers)) {
    const layer = model.layer(index, states[index]);
    states.push(layer.rows);
    heads.push(...layer.heads);
  }
  return { heads, lens: states.map((rows) => columns(model.logits(rows), 0, tokens)) };
}

module.exports = { forward };
