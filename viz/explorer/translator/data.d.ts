// What seq2seq/explorer_json.cpp adds to ../data.d.ts. Tokens are ids, spelt out in `vocabulary`.

interface PageData {
  /** Only the tokens that the page shows. */
  vocabulary: Record<number, string>;
  beam: number;
  alpha: number;
}

interface Config {
  d_ff: number;
  encoder_layers: number;
  decoder_layers: number;
  norm: "post" | "pre" | "none";
  residuals: boolean;
  causal_mask: boolean;
  positions: boolean;
}

interface Sentence {
  characters: number[];
  merges: { rank: number; left: number; right: number; merged: number; ids: number[] }[];
  /** What the encoder reads, ending in <eos>. */
  source: number[];
  /** What the decoder reads, from <bos> on: the winner of the search. */
  target: number[];
  /** For each position of `target`, the likeliest next tokens, and the one that did come next. */
  predictions: { likeliest: Candidate[]; chosen: Candidate }[];
  tree: SearchNode[][];
  hypotheses: Hypothesis[];
  greedy: Hypothesis;
}

interface Candidate {
  token: number;
  log_prob: number;
}

interface SearchNode {
  /** Its place in the step before, or -1. */
  parent: number;
  token: number;
  token_log_prob: number;
  log_prob: number;
  fate: "kept" | "pruned" | "finished";
}

interface Hypothesis {
  text: string;
  /** With <eos>, if it got that far. */
  tokens: number[];
  log_prob: number;
}
