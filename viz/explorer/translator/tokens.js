// Part 1: the merges of byte-pair encoding, replayed.
"use strict";

/**
 * A token's text, with its spaces made visible.
 * @param {number} id
 */
function spelling(id) {
  return data.vocabulary[id].replace(/ /g, "␣");
}

/** @param {number} id */
function token(id) {
  const pieces = spelling(id).split(/(␣)/).filter(Boolean);
  return html("bdi", { class: id < 3 ? "token special" : "token" },
    ...pieces.map((piece) => (piece === "␣" ? html("span", { class: "space" }, piece) : piece)));
}

/** @param {Sentence} sentence */
function showTokens({ characters, merges, source }) {
  /** @param {number} id @param {boolean} fresh @param {Child[]} below */
  const chip = (id, fresh, ...below) =>
    html("span", { class: fresh ? "chip fresh" : "chip" }, token(id), ...below);

  const range = { name: "Merges made", min: 0, max: merges.length, value: 0 };
  stepper(byId("merge-stepper"), range, (step) => {
    const merge = merges[step - 1];
    const ids = merge ? merge.ids : characters;
    byId("merge-tokens").replaceChildren(...ids.map((id) => chip(id, merge && id === merge.merged)));
    const now = counted(ids.length, "token");
    if (merge) {
      byId("merge-status").replaceChildren(`Merge ${step} of ${merges.length}: `,
        chip(merge.left, false), " + ", chip(merge.right, false), " → ", chip(merge.merged, true),
        ` was number ${merge.rank + 1} to be learnt. That leaves ${now}.`);
    } else {
      const bytes = characters.some((id) => /^<0x..>$/.test(data.vocabulary[id]));
      byId("merge-status").replaceChildren(
        `Before any merge: ${now}, with ${counted(merges.length, "merge")} to come. ␣ is a space.`,
        bytes ? " A character that training never met is spelt as bytes, such as <0xE4>." : "");
    }
  });
  byId("source-tokens").replaceChildren(
    ...source.map((id) => chip(id, false, html("small", {}, String(id)))));
}
