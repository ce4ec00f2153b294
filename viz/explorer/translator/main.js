// Fills the page, and fills it again when another sentence is chosen.
"use strict";

/** @param {Sentence} sentence */
function showSentence(sentence) {
  byId("input").textContent = sentence.text;
  byId("output").textContent = sentence.hypotheses[0].text;
  showTokens(sentence);
  /** @type {ModelView} */
  const model = new ModelView(sentence, (path) => attention.select(path));
  const attention = showHeads(sentence, (path, layer) => model.follow(path, layer));
  model.follow(attention.path, layerOf(attention.path));
  showPredictions(sentence);
  showSearch(sentence);
}

startPage(showSentence, `A Transformer with ${counted(parameterCount(), "parameter")}: ` +
  `${data.config.encoder_layers} + ${data.config.decoder_layers} layers, ` +
  `${counted(data.config.heads, "head")}, ${data.config.d_model} numbers a token, ` +
  `and a vocabulary of ${data.config.vocab_size.toLocaleString("en")}.`);
