// Part 5: the tree that beam search grew, and its finished hypotheses ranked for any α.
"use strict";

const treeSize = { row: 31, node: 24, gap: 34, top: 24, root: 54 };

/** @param {Hypothesis} hypothesis @param {number} alpha */
function scoreOf(hypothesis, alpha) {
  return hypothesis.log_prob / hypothesis.tokens.length ** alpha;
}

/**
 * The place in each step of the nodes that spell a hypothesis.
 * @param {SearchNode[][]} tree
 * @param {Hypothesis} hypothesis
 */
function pathOf(tree, hypothesis) {
  let place = -1;
  return hypothesis.tokens.map((id, step) => {
    place = tree[step].findIndex((node) => node.parent === place && node.token === id);
    return place;
  });
}

/** @param {SearchNode} node */
function nodeLabel(node) {
  return spelling(node.token) + (node.fate === "finished" ? " ✓" : "");
}

/**
 * A column for each step, the likeliest node at the top.
 * @param {SearchNode[][]} tree
 */
function drawTree(tree) {
  const { row, node: height, gap, top, root } = treeSize;
  const ruler = /** @type {CanvasRenderingContext2D} */ (html("canvas").getContext("2d"));
  ruler.font = `13px ${getComputedStyle(document.body).fontFamily}`;
  /** @param {number} place */
  const middle = (place) => top + Math.max(place, 0) * row + height / 2;

  let right = root;
  const columns = tree.map((nodes, step) => {
    const [from, x] = [right, right + gap];
    const width = 26 + Math.max(...nodes.map((node) =>
      ruler.measureText(nodeLabel(node) + fixed(node.log_prob, 2)).width));
    right = x + width;
    const drawn = nodes.map((node, place) => {
      const [start, y] = [middle(node.parent), middle(place)];
      const before = node.log_prob - node.token_log_prob;
      return svg("g", { class: `node ${node.fate}` },
        svg("title", {}, `${node.fate}: ${fixed(before, 3)} so far, and ` +
          `${fixed(node.token_log_prob, 3)} for this token`),
        svg("path", { d: `M${from} ${start}C${x - gap / 2} ${start} ${x - gap / 2} ${y} ${x} ${y}` }),
        svg("rect", { x, y: y - height / 2, width, height, rx: 5 }),
        svg("text", { x: x + 8, y: y + 4.5 }, nodeLabel(node)),
        svg("text", { x: right - 7, y: y + 4.5, class: "sum" }, fixed(node.log_prob, 2)));
    });
    const heading = svg("text", { x, y: 13, class: "step" }, `step ${step + 1}`);
    return { element: svg("g", {}, heading, ...drawn), nodes: drawn, right };
  });

  const start = svg("g", { class: "node kept winner" },
    svg("rect", { x: 1, y: top, width: root - 1, height, rx: 5 }),
    svg("text", { x: 6, y: middle(0) + 4.5 }, "<bos>"));
  const rows = Math.max(...tree.map((nodes) => nodes.length));
  byId("tree").replaceChildren(svg("svg", { width: right + 4, height: top + rows * row },
    start, ...columns.map((column) => column.element)));
  return columns;
}

/** @param {SearchNode[][]} tree @param {number} step from 1 */
function describeStep(tree, step) {
  /** @param {SearchNode[]} nodes @param {string} fate */
  const count = (nodes, fate) => nodes.filter((node) => node.fate === fate).length;
  const open = step === 1 ? 1 : count(tree[step - 2], "kept");
  const [kept, finished] = ["kept", "finished"].map((fate) => count(tree[step - 1], fate));
  return `Step ${step} of ${tree.length}, with a beam of ${data.beam}: ` +
    `${open} ${open === 1 ? "hypothesis" : "hypotheses"} × ` +
    `${counted(data.config.vocab_size, "token")} to choose from. ${kept} kept and ${finished} ` +
    "finished; of the rest, all pruned, only the best are drawn.";
}

/**
 * @param {Hypothesis[]} ranked
 * @param {Hypothesis} greedy
 * @param {number} alpha
 */
function rankingTable(ranked, greedy, alpha) {
  /** @param {string} rank @param {Hypothesis} hypothesis @param {string} kind */
  const row = (rank, hypothesis, kind) => tableRow("td", [
    html("th", {}, rank), html("bdi", {}, hypothesis.text), fixed(hypothesis.log_prob, 3),
    String(hypothesis.tokens.length), fixed(scoreOf(hypothesis, alpha), 3),
  ], { class: kind });
  const same = ranked.findIndex(({ tokens }) => String(tokens) === String(greedy.tokens));
  const greedyRow = row("greedy", greedy, "greedy");
  greedyRow.cells[1].append(html("small", {},
    same < 0 ? "not among the beam’s hypotheses" : `the same as number ${same + 1}`));
  return html("table", {},
    html("thead", {}, tableRow("th", ["", "output", "sum", "length", "score"])),
    html("tbody", {}, ...ranked.map((one, i) => row(String(i + 1), one, i === 0 ? "chosen" : ""))),
    html("tfoot", {}, greedyRow));
}

/** @param {Sentence} sentence */
function showSearch({ tree, hypotheses, greedy }) {
  const columns = drawTree(tree);
  // The page opens with as many steps as fit across it.
  const fitting = columns.filter(({ right }) => right + 4 <= byId("tree").clientWidth).length;
  const range = { name: "Step of the search", min: 1, max: tree.length, value: Math.max(fitting, 1) };
  stepper(byId("search-stepper"), range, (step) => {
    columns.forEach(({ element }, i) => element.classList.toggle("later", i >= step));
    byId("search-status").textContent = describeStep(tree, step);
    byId("tree").scrollLeft = columns[step - 1].right + 4 - byId("tree").clientWidth;
  });

  /** @param {number} alpha */
  const rank = (alpha) => {
    const ranked = [...hypotheses].sort((a, b) => scoreOf(b, alpha) - scoreOf(a, alpha));
    const path = pathOf(tree, ranked[0]);
    columns.forEach(({ nodes }, step) =>
      nodes.forEach((node, place) => node.classList.toggle("winner", place === path[step])));
    byId("alpha-value").textContent = fixed(alpha, 2);
    byId("ranking").replaceChildren(rankingTable(ranked, greedy, alpha));
  };
  const slider = /** @type {HTMLInputElement} */ (byId("alpha"));
  slider.max = String(Math.max(2, Math.ceil(data.alpha)));
  slider.valueAsNumber = data.alpha;
  slider.oninput = () => rank(slider.valueAsNumber);
  rank(data.alpha);
}
