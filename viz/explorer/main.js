// Fills the page, and fills it again when another sentence is chosen.
"use strict";

/** @param {Sentence} sentence */
function showSentence(sentence) {
  byId("input").textContent = sentence.text;
  byId("output").textContent = sentence.hypotheses[0].text;
  showTokens(sentence);
  /** @type {ModelView} */
  const model = new ModelView(sentence, (path) => attention.select(path));
  const attention = new AttentionView(sentence, (path, layer) => model.follow(path, layer));
  model.follow(attention.path, layerOf(attention.path));
  // A canvas keeps the colours that it was painted in.
  colorScheme.onchange = () => attention.draw();
  showPredictions(sentence);
  showSearch(sentence);
}

function showModelSummary() {
  const { config } = data;
  const parameters = sum(data.parameters.map(({ shape }) => shape.reduce((a, b) => a * b, 1)));
  document.title = `${data.name}: heed explain`;
  byId("model-name").textContent = data.name;
  byId("model-summary").textContent = `A Transformer with ${counted(parameters, "parameter")}: ` +
    `${config.encoder_layers} + ${config.decoder_layers} layers, ${counted(config.heads, "head")}, ` +
    `${config.d_model} numbers a token, and a vocabulary of ${config.vocab_size.toLocaleString("en")}.`;
}

function showCurves() {
  // Taken out of their image, the panels can stand side by side or stack, as the window allows.
  const pictures = data.curves
    ? new DOMParser().parseFromString(data.curves, "image/svg+xml").querySelectorAll("g > svg") : [];
  const none = html("p", { class: "quiet" },
    "This model’s folder has no training log to read (log.jsonl), so there are no curves to show.");
  byId("curves").replaceChildren(...(pictures.length ? pictures : [none]));
}

const colorScheme = matchMedia("(prefers-color-scheme: dark)");
const sentenceChooser = /** @type {HTMLSelectElement} */ (byId("sentence"));
sentenceChooser.append(...data.sentences.map(({ text }) => html("option", {}, text)));
sentenceChooser.onchange = () => showSentence(data.sentences[sentenceChooser.selectedIndex]);
byId("sentence-chooser").hidden = data.sentences.length < 2;

showModelSummary();
showSentence(data.sentences[0]);
showCurves();
