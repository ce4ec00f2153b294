// Part 2: a language model's one kind of attention.
"use strict";

/**
 * What is particular to a head of this architecture.
 * @param {number} head
 */
function headRemark(head) {
  const { architecture, heads, kv_heads: keyHeads } = data.config;
  const notes = [architecture === "llama"
    ? "Rotary positions have already turned q and k, each by angles that grow with its position."
    : "Positions were added to the embeddings, so q and k already depend on them."];
  const size = heads / keyHeads;
  if (size > 1) {
    const first = head - head % size;
    notes.push(` Heads ${first} ${size === 2 ? "and" : "to"} ${first + size - 1} have their own queries, ` +
      "but share these keys and values.");
  }
  return notes;
}

/** @param {Sentence} sentence */
function showHeads(sentence) {
  const { tokens } = sentence;
  const paths = Object.keys(sentence.attention).sort((a, b) => layerOf(a) - layerOf(b));
  /** @type {AttentionKind} */
  const kind = {
    label: "Self-attention",
    note: "Each token looks at itself and at the tokens before it. Its future is masked (hatched).",
    paths,
    queries: tokens,
    keys: tokens,
    remark: (_, head) => headRemark(head),
  };
  byId("heads").classList.toggle("crowded", tokens.length > 32);
  // Heads that look only at the token itself or at its neighbour are the least surprising.
  const { path, head } = sharpestHead(sentence, paths, (query, key) => key < query - 1);
  return new AttentionView(sentence, [kind], { path, head, query: tokens.length - 1 });
}
