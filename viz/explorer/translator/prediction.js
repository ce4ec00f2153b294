// Part 4: the likeliest next tokens at each step of the winning output.
"use strict";

/** @param {Sentence} sentence */
function showPredictions({ predictions, target }) {
  /** @param {number} step */
  const showStep = (step) => {
    const { likeliest, chosen } = predictions[step];
    const listed = likeliest.some((candidate) => candidate.token === chosen.token);
    const candidates = listed ? likeliest : [...likeliest, chosen];
    const rows = candidates.map(({ token: id, log_prob: logProb }) => tableRow("td",
      [html("th", {}, token(id)), bar(Math.exp(logProb)), fixed(Math.exp(logProb), 3), fixed(logProb, 3)],
      { class: id === chosen.token ? "chosen" : "" }));
    const rest = 1 - sum(candidates.map((candidate) => Math.exp(candidate.log_prob)));
    const others = counted(data.config.vocab_size - candidates.length, "other");
    const prefix = target.slice(0, step + 1).map((id) => data.vocabulary[id]).join("");
    byId("candidates").replaceChildren(
      html("h3", {}, `Step ${step + 1}: what comes next?`),
      html("p", { class: "prefix" }, html("bdi", {}, prefix), " ", html("mark", {}, "?")),
      html("table", {},
        html("thead", {}, tableRow("th", ["token", "", "p", "log p"])),
        html("tbody", {}, ...rows),
        html("tfoot", {}, tableRow("td", [others, bar(Math.max(rest, 0)), fixed(rest, 3), ""]))));
  };

  // The page opens at the step where the model was least sure.
  const sureness = predictions.map(({ chosen }) => chosen.log_prob);
  const first = sureness.indexOf(Math.min(...sureness));
  byId("steps").replaceChildren(...predictions.map(({ likeliest, chosen }, step) => {
    const lines = likeliest.slice(0, 3).map(({ token: id, log_prob: logProb }) => html("span",
      { class: id === chosen.token ? "chosen" : "", style: `--share: ${Math.exp(logProb).toFixed(3)}` },
      token(id), html("small", {}, fixed(Math.exp(logProb), 2))));
    return choice("step", step === first, () => showStep(step),
      html("small", {}, `step ${step + 1}`), ...lines);
  }));
  showStep(first);
}
