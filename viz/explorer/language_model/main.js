// Fills the page, and fills it again when another prompt is chosen.
"use strict";

/** @param {Sentence} sentence */
function showPrompt(sentence) {
  const last = sentence.tokens.length - 1;
  const prediction = sentence.predictions[last];
  const { total } = softmaxSteps(prediction, 1);
  byId("input").replaceChildren(...runningText(sentence.tokens));
  byId("input").normalize();
  byId("output").replaceChildren(token(prediction.candidates[0].token), " ",
    html("small", {}, `with probability ${fixed(1 / total, 3)}`));
  showTokens(sentence);
  showHeads(sentence);

  // The predictions and the lens always show the same position.
  /** @param {number} position */
  const choose = (position) => parts.forEach((show) => show(position));
  const parts = [showPredictions(sentence, choose), showLens(sentence, choose)];
  choose(last);
}

function modelSummary() {
  const { architecture, layers, heads, kv_heads: keyHeads, d_model: width, vocab_size: size } = data.config;
  const grouped = keyHeads < heads ? ` (with ${counted(keyHeads, "key/value head")})` : "";
  return `A ${architecture === "gpt2" ? "GPT-2" : "Llama"} language model with ` +
    `${counted(parameterCount(), "parameter")}: ${counted(layers, "layer")}, ${counted(heads, "head")}` +
    `${grouped}, ${width} numbers a token, and a vocabulary of ${size.toLocaleString("en")}.`;
}

startPage(showPrompt, modelSummary());
// A published model comes without a training log.
byId("training").hidden = byId("training-link").hidden = !data.curves;
