// What both pages have: a heading, a choice of sentences, and the training curves.
"use strict";

function parameterCount() {
  return sum(data.parameters.map(({ shape }) => shape.reduce((a, b) => a * b, 1)));
}

function showCurves() {
  // Taken out of their image, the panels can stand side by side or stack, as the window allows.
  const pictures = data.curves
    ? new DOMParser().parseFromString(data.curves, "image/svg+xml").querySelectorAll("g > svg") : [];
  const none = html("p", { class: "quiet" },
    "This model’s folder has no training log to read (log.jsonl), so there are no curves to show.");
  byId("curves").replaceChildren(...(pictures.length ? pictures : [none]));
}

/**
 * @param {(sentence: Sentence) => void} show fills the page's own parts
 * @param {string} summary of the model
 */
function startPage(show, summary) {
  document.title = `${data.name}: heed explain`;
  byId("model-name").textContent = data.name;
  byId("model-summary").textContent = summary;

  const chooser = /** @type {HTMLSelectElement} */ (byId("sentence"));
  chooser.append(...data.sentences.map(({ text }) => html("option", {}, text)));
  chooser.onchange = () => show(data.sentences[chooser.selectedIndex]);
  byId("sentence-chooser").hidden = data.sentences.length < 2;

  show(data.sentences[0]);
  showCurves();
}
