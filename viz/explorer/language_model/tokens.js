// Part 1: the prompt's tokens. A token is a run of bytes, which need not be whole characters.
"use strict";

/** @typedef {{text: string, kind: "text" | "space" | "line" | "tab" | "invisible" | "byte"}} Piece */

/** @type {Map<string, Piece>} */
const whiteSpace = new Map([
  [" ", { text: "␣", kind: "space" }],
  ["\n", { text: "↵", kind: "line" }],
  ["\t", { text: "⇥", kind: "tab" }],
]);

const pieceNotes = {
  space: "␣ is a space.",
  line: "↵ is a line break.",
  tab: "⇥ is a tab.",
  invisible: "A code such as <U+00A0> is a character that would be invisible or misleading.",
  byte: "A code such as <0xE4> is one byte of a character that takes several.",
};

const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });

/** @param {number} value @param {number} digits */
function hex(value, digits) {
  return value.toString(16).toUpperCase().padStart(digits, "0");
}

/**
 * The character that starts at a byte, or "" if no whole character does.
 * @param {number[]} bytes
 * @param {number} start
 */
function characterAt(bytes, start) {
  const [character] = utf8.decode(new Uint8Array(bytes.slice(start, start + 4)));
  // The decoder gives U+FFFD for what it cannot read, and that encodes as other bytes.
  return new TextEncoder().encode(character).every((byte, i) => byte === bytes[start + i]) ? character : "";
}

/**
 * How bytes are shown: a piece for each character, and for each byte outside a whole character.
 * @param {number[]} bytes
 */
function piecesOf(bytes) {
  /** @type {Piece[]} */
  const pieces = [];
  for (let at = 0; at < bytes.length;) {
    const text = characterAt(bytes, at);
    // An accent needs a letter before it, and a typed ␣ must not pass for a space.
    const afterText = at > 0 && pieces[pieces.length - 1].kind === "text";
    if (!text) {
      pieces.push({ text: `<0x${hex(bytes[at], 2)}>`, kind: "byte" });
    } else if (/[\p{C}\p{Z}␣↵⇥]/u.test(text) || (/\p{M}/u.test(text) && !afterText)) {
      const code = `<U+${hex(Number(text.codePointAt(0)), 4)}>`;
      pieces.push(whiteSpace.get(text) || { text: code, kind: "invisible" });
    } else {
      pieces.push({ text, kind: "text" });
    }
    at += new TextEncoder().encode(text).length || 1;
  }
  return pieces;
}

/** @param {number[]} ids */
function bytesOf(ids) {
  return ids.flatMap((id) => data.vocabulary[id]);
}

/** @param {Piece} piece */
function pieceNode({ text, kind }) {
  return kind === "text" ? text : html("span", { class: `symbol ${kind}` }, text);
}

/** @param {number} id */
function spelling(id) {
  return piecesOf(data.vocabulary[id]).map(({ text }) => text).join("");
}

/** @param {number} id */
function token(id) {
  const element = html("bdi", { class: "token", title: `${spelling(id)} (id ${id})` },
    ...piecesOf(data.vocabulary[id]).map(pieceNode));
  element.normalize();
  return element;
}

/**
 * Tokens as running text, with real spaces and line breaks. A space at the end stays visible.
 * @param {number[]} ids
 */
function runningText(ids) {
  return piecesOf(bytesOf(ids)).flatMap((piece, i, all) => {
    if (piece.kind === "space" && i < all.length - 1) return [" "];
    return piece.kind === "line" ? [pieceNode(piece), "\n"] : [pieceNode(piece)];
  });
}

/** @param {Sentence} sentence */
function showTokens({ tokens }) {
  // A token whose first byte is 10xxxxxx continues a character, so it joins the token before it.
  /** @type {number[][]} */
  const groups = [];
  for (const id of tokens) {
    if (groups.length && data.vocabulary[id][0] >> 6 === 0b10) groups[groups.length - 1].push(id);
    else groups.push([id]);
  }
  byId("prompt-tokens").replaceChildren(...groups.map((ids) => {
    const chips = ids.map((id) => html("span", { class: "chip" }, token(id), html("small", {}, String(id))));
    if (ids.length === 1) return chips[0];
    return html("span", { class: "together" }, html("span", { class: "chips" }, ...chips),
      html("bdi", { class: "whole" }, ...piecesOf(bytesOf(ids)).map(pieceNode)));
  }));

  const used = new Set(tokens.flatMap((id) => piecesOf(data.vocabulary[id]).map(({ kind }) => `${kind}`)));
  const notes = Object.entries(pieceNotes).filter(([kind]) => used.has(kind)).map(([, note]) => note);
  byId("token-legend").textContent = `The prompt has ${counted(tokens.length, "token")}. ${notes.join(" ")}`;
}
