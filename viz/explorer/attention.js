// Part 3: every head at a glance, and one of them enlarged.
"use strict";

/** @typedef {"source" | "target"} Side */

/** @type {{stack: string, part: string, label: string, note: string, from: Side, to: Side}[]} */
const attentionKinds = [
  { stack: "encoder", part: "self_attention", from: "source", to: "source",
    label: "Encoder self-attention", note: "The input looks at itself." },
  { stack: "decoder", part: "self_attention", from: "target", to: "target",
    label: "Decoder self-attention",
    note: data.config.causal_mask ? "The output looks back. Its future is masked (hatched)."
      : "The output looks at itself, with no mask." },
  { stack: "decoder", part: "cross_attention", from: "target", to: "source",
    label: "Cross-attention", note: "The output looks at the input." },
];

/** @param {string} path */
function attentionKindOf(path) {
  return attentionKinds.filter(({ stack, part }) => path.startsWith(stack) && path.endsWith(part))[0];
}

/** @param {string} path such as "decoder.layers.1.cross_attention" */
function layerOf(path) {
  return Number(path.split(".")[2]);
}

class AttentionView {
  /**
   * @param {Sentence} sentence
   * @param {(path: string, layer: number) => void} announce called when the reader chooses a head
   */
  constructor(sentence, announce) {
    this.sentence = sentence;
    this.announce = announce;
    this.paths = Object.keys(sentence.attention).sort((a, b) => layerOf(a) - layerOf(b));
    const { path, head } = this.sharpestCrossAttention();
    this.path = path;
    this.head = head;
    this.query = Math.min(2, sentence.target.length - 1);
    this.lines = false;
    this.scaling = data.config.scale_attention;

    byId("view-chooser").replaceChildren(segments("View", ["Heat map", "Lines"], 0, (view) => {
      this.lines = view === 1;
      this.showHead();
    }));
    const scaling = /** @type {HTMLInputElement} */ (byId("scaling"));
    scaling.checked = this.scaling;
    scaling.disabled = !this.scaling;
    scaling.onchange = () => {
      this.scaling = scaling.checked;
      this.draw();
    };
    this.draw();
  }

  /** A good head to start with: the one whose queries most nearly pick out a key each. */
  sharpestCrossAttention() {
    let best = { path: this.paths[0], head: 0, sharpness: -1 };
    for (const path of this.paths.filter((name) => name.endsWith("cross_attention"))) {
      for (let head = 0; head < data.config.heads; head++) {
        const weights = matrixOf(this.sentence.attention[path].weights, head);
        const sharpness = sum(this.sentence.source.map((_, key) =>
          Math.max(...weights.map((row) => row[key]))));
        if (sharpness > best.sharpness) best = { path, head, sharpness };
      }
    }
    return best;
  }

  /** @param {string} path */
  select(path) {
    this.path = path;
    this.draw();
  }

  draw() {
    byId("what-if").hidden = this.scaling === data.config.scale_attention;
    byId("heads").replaceChildren(...attentionKinds.map((kind) => {
      const heads = Array.from({ length: data.config.heads }, (_, head) => head);
      const grid = html("div", { class: "grid scroller", style: `--heads: ${heads.length}` },
        html("small", {}, "head"), ...heads.map((head) => html("small", {}, String(head))));
      for (const path of this.paths.filter((name) => attentionKindOf(name) === kind)) {
        grid.append(html("small", {}, `layer ${layerOf(path)}`),
          ...heads.map((head) => this.thumbnail(path, head)));
      }
      return html("div", {}, html("h3", {}, kind.label), html("p", { class: "quiet" }, kind.note), grid);
    }));
    this.showHead();
  }

  /** @param {string} path @param {number} head */
  static title(path, head) {
    return `${attentionKindOf(path).label}, layer ${layerOf(path)}, head ${head}`;
  }

  /** @param {string} path @param {number} head */
  thumbnail(path, head) {
    const { weights, mask } = weightsOf(this.sentence.attention[path], head, this.scaling);
    const choose = () => {
      [this.path, this.head] = [path, head];
      this.showHead();
      this.announce(path, layerOf(path));
    };
    const label = choice("head", path === this.path && head === this.head, choose,
      pixels(weights.map((row) => Array.from(row, shadeOf)), 1, mask));
    label.title = AttentionView.title(path, head);
    label.children[0].setAttribute("aria-label", label.title);
    return label;
  }

  showHead() {
    const kind = attentionKindOf(this.path);
    const tokens = { queries: this.sentence[kind.from], keys: this.sentence[kind.to] };
    const head = headOf(this.sentence.attention[this.path], this.head, this.scaling);
    this.query = Math.min(this.query, tokens.queries.length - 1);
    const showQuery = () => {
      showArithmetic(head, tokens, this.query, this.scaling);
      if (kind.from === "target") {
        const next = this.sentence.predictions[this.query].chosen.token;
        byId("arithmetic").append(html("p", { class: "quiet" }, "After ",
          token(tokens.queries[this.query]), ", the decoder looks for what it needs to write ", token(next),
          "."));
      }
      byId("map").querySelectorAll("[data-query]").forEach((element, query) =>
        element.classList.toggle("chosen", query === this.query));
    };
    const labels = tokens.queries.map((id, query) => choice("query", query === this.query, () => {
      this.query = query;
      showQuery();
    }, token(id)));
    byId("head-title").textContent = AttentionView.title(this.path, this.head);
    byId("map").replaceChildren((this.lines ? linesBetween : heatMap)(head, labels, tokens.keys));
    showQuery();
  }
}

/**
 * How strongly a weight is coloured. Small ones are raised a little, so that they show at all.
 * @param {number} weight
 */
function shadeOf(weight) {
  return weight ** 0.7;
}

/**
 * @param {Head} head
 * @param {HTMLElement[]} queries their labels
 * @param {number[]} keys
 */
function heatMap(head, queries, keys) {
  const room = Math.min(430, byId("enlarged").clientWidth - 130);
  const size = Math.max(13, Math.min(32, Math.floor(room / Math.max(keys.length, queries.length))));
  const rows = queries.map((label, query) => {
    const cells = keys.map((id, key) => {
      if (!head.mask[query][key]) return html("td", { class: "masked", title: "masked" });
      const weight = head.weights[query][key];
      const printed = size >= 28 && weight >= 0.05;
      return html("td", {
        style: `--share: ${shadeOf(weight).toFixed(3)}`,
        class: shadeOf(weight) > 0.62 ? "strong" : "",
        title: `${label.textContent} → ${spelling(id)}: ${fixed(weight, 3)}`,
      }, printed ? fixed(weight, 2).replace(/^0/, "") : "");
    });
    return choosable(tableRow("td", [html("th", {}, label), ...cells], { "data-query": query }));
  });
  const corner = html("th", { class: "corner" }, "key →", html("br"), "query ↓");
  return html("table", { class: "heat", style: `--cell: ${size}px` },
    html("thead", {}, tableRow("th", [corner, ...keys.map(token)])), html("tbody", {}, ...rows));
}

/**
 * @param {Head} head
 * @param {HTMLElement[]} queries their labels
 * @param {number[]} keys
 */
function linesBetween(head, queries, keys) {
  const count = Math.max(keys.length, queries.length);
  const [width, row] = [240, count > 20 ? 19 : 26];
  const bundles = queries.map((_, query) => {
    const bundle = svg("g", { "data-query": query });
    Array.from(head.weights[query]).forEach((weight, key) => {
      if (weight < 0.01) return;
      const [from, to] = [(query + 0.5) * row, (key + 0.5) * row];
      bundle.append(svg("path", {
        d: `M0 ${from}C${width / 2} ${from} ${width / 2} ${to} ${width} ${to}`,
        "stroke-width": (1 + 4 * weight).toFixed(2),
        "stroke-opacity": shadeOf(weight).toFixed(3),
      }));
    });
    return bundle;
  });
  const picture = svg("svg", { viewBox: `0 0 ${width} ${count * row}`, width, height: count * row,
    preserveAspectRatio: "none", "aria-hidden": "true" }, ...bundles);
  return html("div", { class: "lines", style: `--cell: ${row}px` },
    html("small", {}, "query"), html("span"), html("small", {}, "key"),
    html("div", {}, ...queries), picture, html("div", {}, ...keys.map(token)));
}
