// What viz/explorer.cpp and seq2seq/explorer_json.cpp put in the page.
// Tokens are ids, spelt out in `vocabulary`.

interface PageData {
  name: string;
  config: {
    vocab_size: number;
    d_model: number;
    heads: number;
    d_ff: number;
    encoder_layers: number;
    decoder_layers: number;
    norm: "post" | "pre" | "none";
    scale_attention: boolean;
    residuals: boolean;
    causal_mask: boolean;
    positions: boolean;
  };
  parameters: Named[];
  /** Only the tokens that the page shows. */
  vocabulary: Record<number, string>;
  beam: number;
  alpha: number;
  sentences: Sentence[];
  /** The training run, as an SVG image of panels; empty if the model has no log. */
  curves: string;
}

interface Named {
  name: string;
  shape: number[];
}

interface Sentence {
  text: string;
  characters: number[];
  merges: { rank: number; left: number; right: number; merged: number; ids: number[] }[];
  /** What the encoder reads, ending in <eos>. */
  source: number[];
  /** What the decoder reads, from <bos> on: the winner of the search. */
  target: number[];
  /** Every value in the trace, without its batch axis. */
  traced: Named[];
  /** By module path, such as "decoder.layers.0.cross_attention". */
  attention: Record<string, Record<AttentionPart, Packed>>;
  /** For each position of `target`, the likeliest next tokens, and the one that did come next. */
  predictions: { likeliest: Candidate[]; chosen: Candidate }[];
  tree: SearchNode[][];
  hypotheses: Hypothesis[];
  greedy: Hypothesis;
}

/** Each is [heads, rows, columns], but for the mask, which all heads share: [1, rows, columns]. */
type AttentionPart = "query" | "key" | "value" | "mask" | "scores" | "weights" | "context";

interface Packed {
  shape: number[];
  /** Little-endian float32, in base64. */
  values: string;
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
