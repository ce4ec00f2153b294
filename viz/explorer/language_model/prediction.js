// Part 3: from logits to the next token's probabilities, at any temperature.
"use strict";

/**
 * A number from 0 up, with an exponent if four decimals would show nothing of it.
 * @param {number} value
 */
function smallNumber(value) {
  return value === 0 || value >= 1e-4 ? fixed(value, 4) : value.toExponential(1).replace("-", "−");
}

/**
 * softmax(logits / T), step by step. Subtracting the largest logit changes no probability, and keeps
 * exp from overflowing. The total includes the tokens that are not listed.
 * @param {Prediction} prediction
 * @param {number} temperature 0, or one of data.temperatures
 */
function softmaxSteps({ candidates, others }, temperature) {
  // At 0 the likeliest token is always taken.
  const exponents = candidates.map(({ logit }, i) =>
    (temperature ? (logit - candidates[0].logit) / temperature : i && -Infinity));
  const powers = exponents.map(Math.exp);
  const rest = temperature ? others[Math.round(temperature / data.temperatures[0]) - 1] : 0;
  return { exponents, powers, rest, total: sum(powers) + rest };
}

/**
 * @param {Sentence} sentence
 * @param {number} position of the last token read
 * @param {number} temperature
 */
function showCandidates({ tokens, predictions }, position, temperature) {
  const { candidates } = predictions[position];
  const { exponents, powers, rest, total } = softmaxSteps(predictions[position], temperature);
  const next = tokens[position + 1];
  /** @param {string} name @param {Child[]} content */
  const cell = (name, ...content) => html("td", { class: name }, ...content);
  /** @param {number} power */
  const shareCells = (power) => [cell("power", smallNumber(power)), cell("share", bar(power / total)),
    cell("probability", smallNumber(power / total))];

  const rows = candidates.map(({ token: id, rank, logit }, i) => tableRow("td", [
    cell("rank", rank.toLocaleString("en")), html("th", {}, token(id)), cell("logit", fixed(logit, 2)),
    cell("exponent", exponents[i] === -Infinity ? "−∞" : fixed(exponents[i], 2)), ...shareCells(powers[i]),
  ], { class: id === next ? "chosen" : "" }));
  const others = counted(data.config.vocab_size - candidates.length, "other");
  byId("candidates").replaceChildren(html("table", {},
    html("thead", {}, tableRow("th", [cell("rank", "rank"), "token", "logit",
      cell("exponent", "(logit − top) ÷ T"), cell("power", "exp"), cell("share"), "probability"])),
    html("tbody", {}, ...rows),
    html("tfoot", {},
      tableRow("td", [cell("rank"), others, "", cell("exponent"), ...shareCells(rest)], { class: "others" }),
      tableRow("td", [cell("rank"), "sum", "", cell("exponent"), cell("power", smallNumber(total)),
        cell("share"), cell("probability", smallNumber(1))]))));

  byId("candidates-title").replaceChildren("After ", token(tokens[position]));
  byId("temperature-value").textContent = fixed(temperature, 1);
  byId("candidates-note").replaceChildren(
    temperature ? "The top is the largest logit. Each probability is exp((logit − top) ÷ T), divided by " +
      `the sum of that over all ${counted(data.config.vocab_size, "token")}.`
      : "At temperature 0 the likeliest token is always taken. This is greedy decoding.",
    ...(next === undefined ? [] : [" The prompt goes on with ", token(next), ", which is marked."]));
}

/**
 * Returns the function that shows a position.
 * @param {Sentence} sentence
 * @param {(position: number) => void} choose called when the reader chooses one
 */
function showPredictions(sentence, choose) {
  byId("positions").replaceChildren(...sentence.tokens.map((id, position) =>
    choice("position", false, () => choose(position), html("span", { class: "chip" }, token(id)))));
  const slider = /** @type {HTMLInputElement} */ (byId("temperature"));
  slider.max = String(Math.max(...data.temperatures));
  slider.step = String(data.temperatures[0]);
  slider.value = "1";
  return (/** @type {number} */ position) => {
    byId("positions").querySelectorAll("input")[position].checked = true;
    slider.oninput = () => showCandidates(sentence, position, slider.valueAsNumber);
    showCandidates(sentence, position, slider.valueAsNumber);
  };
}
