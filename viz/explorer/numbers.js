// Reading the traced tensors, and writing numbers out.
"use strict";

/** @typedef {ArrayLike<number> & Iterable<number>} Vector */
/** @typedef {Record<AttentionPart, Vector[]>} Head */

/** @type {WeakMap<Packed, Float32Array>} */
const unpacked = new WeakMap();

/**
 * The rows of one head's matrix.
 * @param {Packed} tensor
 * @param {number} head
 */
function matrixOf(tensor, head) {
  if (!unpacked.has(tensor)) {
    const text = atob(tensor.values);
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    unpacked.set(tensor, new Float32Array(bytes.buffer));
  }
  const values = /** @type {Float32Array} */ (unpacked.get(tensor));
  const [, rows, columns] = tensor.shape;
  return Array.from({ length: rows }, (_, i) =>
    values.subarray((head * rows + i) * columns, (head * rows + i + 1) * columns));
}

const keyWidth = data.config.d_model / data.config.heads;

/** What the model divided its dot products by. */
const divisor = data.config.scale_attention ? Math.sqrt(keyWidth) : 1;

/**
 * What one head computed. Without `scaling` it is the page's only what-if: the traced scores are
 * multiplied back by √d_k, and the weights and context follow from those.
 * @param {Record<AttentionPart, Packed>} traced
 * @param {number} index
 * @param {boolean} scaling
 * @returns {Head}
 */
function headOf(traced, index, scaling) {
  const head = {
    query: matrixOf(traced.query, index),
    key: matrixOf(traced.key, index),
    value: matrixOf(traced.value, index),
    mask: matrixOf(traced.mask, 0),
    scores: matrixOf(traced.scores, index),
    weights: matrixOf(traced.weights, index),
    context: matrixOf(traced.context, index),
  };
  if (scaling || !data.config.scale_attention) return head;
  const scores = head.scores.map((row) => times(row, divisor));
  const weights = scores.map((row, i) => softmax(row, head.mask[i]));
  const context = weights.map((row) => Array.from({ length: keyWidth }, (_, c) =>
    sum(row.map((weight, j) => weight * head.value[j][c]))));
  return { ...head, scores, weights, context };
}

/** @param {number[]} scores @param {Vector} mask */
function softmax(scores, mask) {
  const top = Math.max(...scores.filter((_, j) => mask[j]));
  const powers = scores.map((score, j) => (mask[j] ? Math.exp(score - top) : 0));
  return times(powers, 1 / (sum(powers) || 1));
}

/** @param {Vector} vector @param {number} factor */
function times(vector, factor) {
  return Array.from(vector, (x) => x * factor);
}

/** @param {Vector} vector */
function sum(vector) {
  return Array.from(vector).reduce((a, b) => a + b, 0);
}

/**
 * The largest size of any number in the rows.
 * @param {Vector[]} rows
 */
function largestOf(rows) {
  return Math.max(...rows.map((row) => Math.max(...Array.from(row, Math.abs))));
}

/** @param {number} value @param {number} decimals */
function fixed(value, decimals) {
  return value.toFixed(decimals).replace(/^-(?=[0.]*$)/, "").replace("-", "−");
}

/** @param {number} count @param {string} noun */
function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number[]} shape */
function shapeText(shape) {
  return `[${shape.join(", ")}]`;
}
