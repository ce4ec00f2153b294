// Part 4: the logit lens, or what the model would predict if it stopped after each layer.
"use strict";

/** @param {number} passed how many layers the rows have been through */
function stageName(passed) {
  return passed ? `layer ${passed - 1}` : "embedding";
}

/**
 * Every layer's guesses for one position.
 * @param {Sentence} sentence
 * @param {number} position
 */
function showGuesses({ tokens, predictions, lens }, position) {
  const favourite = predictions[position].candidates[0].token;
  const rows = lens.map((guesses, passed) => {
    const { likeliest, favourite: { rank, probability } } = guesses[position];
    return tableRow("td", [
      html("th", {}, stageName(passed)),
      html("td", { class: "rank" }, rank.toLocaleString("en")),
      html("td", { class: "probability" }, smallNumber(probability)),
      ...likeliest.map(({ token: id, probability: share }) => html("span",
        { class: id === favourite ? "guess final" : "guess", style: `--share: ${share.toFixed(3)}` },
        token(id), html("small", {}, fixed(share, 3)))),
    ]);
  });
  byId("guesses-title").replaceChildren("After ", token(tokens[position]), ": how the model arrives at ",
    token(favourite));
  byId("guesses").replaceChildren(html("table", {},
    html("thead", {}, tableRow("th", ["", "its rank", "its probability",
      html("th", { colspan: lens[0][position].likeliest.length }, "the likeliest tokens")])),
    html("tbody", {}, ...rows)));
}

/**
 * Returns the function that shows a position.
 * @param {Sentence} sentence
 * @param {(position: number) => void} choose called when the reader chooses one
 */
function showLens(sentence, choose) {
  const rows = sentence.tokens.map((id, position) => {
    const cells = sentence.lens.map((guesses, passed) => {
      const { likeliest: [{ token: guess, probability }], favourite } = guesses[position];
      const label = token(guess);
      label.removeAttribute("title");
      return html("td", {
        class: favourite.rank === 1 ? "final" : "",
        style: `--share: ${shadeOf(probability).toFixed(3)}`,
        title: `${stageName(passed)}, ${spelling(id)} → ${spelling(guess)}: ${fixed(probability, 3)}`,
      }, label);
    });
    return choosable(tableRow("td",
      [html("th", {}, choice("lens", false, () => choose(position), token(id))), ...cells]));
  });
  byId("lens-grid").replaceChildren(html("table", {},
    html("thead", {}, tableRow("th", ["after", ...sentence.lens.map((_, passed) => stageName(passed))])),
    html("tbody", {}, ...rows)));
  // If not all layers fit, the last ones matter most.
  byId("lens-grid").scrollLeft = byId("lens-grid").scrollWidth;
  return (/** @type {number} */ position) => {
    byId("lens-grid").querySelectorAll("input")[position].checked = true;
    showGuesses(sentence, position);
  };
}
