// Part 3: a translator's three kinds of attention.
"use strict";

/** @typedef {"source" | "target"} Side */

/** @type {{stack: string, part: string, label: string, note: string, from: Side, to: Side}[]} */
const attentionKinds = [
  { stack: "encoder", part: "self_attention", from: "source", to: "source",
    label: "Encoder self-attention", note: "The input looks at itself." },
  { stack: "decoder", part: "self_attention", from: "target", to: "target",
    label: "Decoder self-attention",
    note: data.config.causal_mask ? "The output looks back. Its future is masked (hatched)."
      : "The output looks at itself, with no mask." },
  { stack: "decoder", part: "cross_attention", from: "target", to: "source",
    label: "Cross-attention", note: "The output looks at the input." },
];

/** @param {string} path */
function attentionKindOf(path) {
  return attentionKinds.filter(({ stack, part }) => path.startsWith(stack) && path.endsWith(part))[0];
}

/**
 * @param {Sentence} sentence
 * @param {(path: string, layer: number) => void} announce called when the reader chooses a head
 */
function showHeads(sentence, announce) {
  const paths = Object.keys(sentence.attention).sort((a, b) => layerOf(a) - layerOf(b));
  /** @param {number} query */
  const remark = (query) => ["After ", token(sentence.target[query]),
    ", the decoder looks for what it needs to write ", token(sentence.predictions[query].chosen.token), "."];
  const kinds = attentionKinds.map((kind) => ({
    label: kind.label,
    note: kind.note,
    paths: paths.filter((path) => attentionKindOf(path) === kind),
    queries: sentence[kind.from],
    keys: sentence[kind.to],
    remark: kind.from === "target" ? remark : () => [],
  }));
  const { path, head } = sharpestHead(sentence, paths.filter((name) => name.endsWith("cross_attention")));
  return new AttentionView(sentence, kinds, { path, head, query: Math.min(2, sentence.target.length - 1) },
    announce);
}
