// Reads the built site: its links, formulas, search, languages, colours and keys.
"use strict";

const assert = require("assert").strict;
const fs = require("fs");
const path = require("path");

const { browser, count, text } = require("../browser/support");
const { site } = require("./site");
const { assertNoSidewaysScroll, hasFocus, until } = require("./support");

const course = path.join(__dirname, "../../notebooks-md");
const lessons = fs.readdirSync(course).filter((name) => /^\d\d-.*\.md$/.test(name)).sort();
const markdownOf = (name) => fs.readFileSync(path.join(course, name), "utf8");
const pageOf = (lesson) => `course/${lesson.replace(/md$/, "html")}`;
const scaling = "course/09-scaling.html";

const open = (page, options) => browser.open(site.address + page, options);
const here = async () => (await browser.run(() => location.href)).slice(site.address.length);
const htmlOf = async (page) => (await fetch(site.address + page)).text();

/** Does something that leads to another page, and waits for that page. */
async function leave(action) {
  let hasLoaded = false;
  browser.loaded = () => (hasLoaded = true);
  await action();
  await until(() => hasLoaded, "the next page");
}

/** Types into the search box, and gives the pages found, the best first. */
async function search(query) {
  await browser.click("input[name=q]");
  await browser.run(() => document.querySelector("input[name=q]").select());
  await browser.type(query);
  await leave(() => browser.press("Enter"));
  await until(() => text(".search-summary"), "the search to end");
  await until(async () => await count(".search .context") === await count(".search li"), "the excerpts");
  return browser.run(() => [...document.querySelectorAll(".search li > a")]
    .map((link) => link.getAttribute("href").replace(/#.*/, "")));
}

async function tabTo(selector) {
  for (let presses = 0; presses < 150; presses++) {
    await browser.press("Tab");
    if (await hasFocus(selector)) return;
  }
  assert.fail(`the Tab key does not reach ${selector}`);
}

const tests = {
  async "every link, anchor, picture, style and script is on the site, but for links to read elsewhere"() {
    const pages = new Map((await site.pages()).map(({ address, html }) => [address, html]));
    const found = new Map();
    const faults = [];
    for (const [address, html] of pages) {
      for (const [, tag, link] of html.matchAll(/<(\w+) (?:[^>]*? )?(?:href|src|action)="([^"]*)"/g)) {
        const { origin, pathname, hash } = new URL(link, address);
        const target = origin + pathname;
        if (tag === "a" && /^https?:/.test(link)) continue;
        if (!found.has(target)) {
          found.set(target, target.startsWith(site.address) && (await fetch(target, { method: "HEAD" })).ok);
        }
        const id = `id="${decodeURIComponent(hash.slice(1))}"`;
        if (!found.get(target) || hash && !pages.get(target).includes(id)) faults.push(`${address}: ${link}`);
      }
    }
    assert.deepEqual(faults, []);
    assert.ok(pages.size > 2 * lessons.length);
    // GitHub Pages leaves out files and folders whose names start with a dot.
    assert.deepEqual([...found.keys()].filter((target) => target.includes("/.")), []);
  },

  async "each lesson has all its formulas in both languages, and a Run button if it can run there"() {
    for (const lesson of lessons) {
      const needsThreads = lesson === "32-gpu.md";
      const runs = !needsThreads && !markdownOf(lesson).includes("<!-- needs a download -->");
      for (const language of ["", "zh/"]) {
        const page = language + pageOf(lesson);
        const html = await htmlOf(page);
        const formulas = markdownOf(language + lesson).match(/\$`[^`]+`\$|```math/g) || [];
        assert.equal(html.split('class="formula"').length - 1, formulas.length, page);
        assert.equal(html.includes(`data-heed-lesson="${parseInt(lesson, 10)}"`), runs, page);
      }
    }
  },

  async "formulas are drawn, and KaTeX can read every one on the site"() {
    await open(scaling);
    assert.equal(await count(".formula .katex"), await count(".formula"));
    assert.ok(await browser.run(async () => (await document.fonts.load("italic 1em KaTeX_Math")).length));
    const all = (await site.pages()).flatMap(({ html }) =>
      html.match(/<(span|div) class="formula">[^<]*<\/\1>/g) || []);
    assert.ok(all.length > await count(".formula"));
    await browser.run((html) => {
      for (const formula of new DOMParser().parseFromString(html, "text/html").body.children) {
        window.katex.renderToString(formula.textContent,
          { displayMode: formula.tagName === "DIV", strict: "ignore" });
      }
    }, [...new Set(all)].join(""));
  },

  async "each question has an answer, which stays folded until the reader opens it"() {
    const heights = () => browser.run(() =>
      [...document.querySelectorAll("article ol > li > details")].map((answer) => answer.offsetHeight));
    for (const page of [scaling, `zh/${scaling}`]) {
      await open(page);
      assert.equal(await count("article ol > li > details > p"), await count("article ol > li"));
      const folded = await heights();
      await browser.press("Enter", "article li summary");
      const [first, ...others] = await heights();
      assert.ok(first > 2 * folded[0]);
      assert.deepEqual(others, folded.slice(1));
    }
  },

  async "a search for 注意力 finds its lesson, from either language"() {
    for (const front of ["index.html", "zh/index.html"]) {
      assert.ok(await htmlOf(front), `there is no ${front}`);
      await open(front);
      assert.equal((await search("注意力"))[0], "zh/course/06-attention.html");
    }
    assert.equal(await text("#search-results h2"), "搜索结果");
    assert.equal(await text(".search .highlighted"), "注意力");
    await leave(() => browser.click(".search a"));
    assert.match(await text("h1"), /^6\. 注意力/);
  },

  async "search finds English words in any form and Chinese phrases, and a query stays text"() {
    assert.match((await search("beam searches"))[0], /^course\/.*beam-search/);
    assert.ok((await search("缩放点积注意力")).includes(`zh/${scaling}`));
    assert.deepEqual(await search("<b id=typed>zzyzx</b>"), []);
    assert.equal(await count("#typed"), 0);
  },

  async "the language switch leads to the same page, and back"() {
    for (const page of ["index.html", scaling, "course/workshop/04-attention.html"]) {
      assert.ok(await htmlOf(`zh/${page}`), `${page} has no translation`);
      await open(page);
      await leave(() => browser.click(".language-switch"));
      assert.equal(await here(), `zh/${page}`);
      assert.equal(await browser.run(() => document.documentElement.lang), "zh-CN");
      await leave(() => browser.click(".language-switch"));
      assert.equal(await here(), page);
    }
  },

  async "next and previous follow the lessons, and keep to the language"() {
    for (const language of ["", "zh/"]) {
      const order = ["course/index.html", ...lessons.map(pageOf), "course/workshop/index.html"]
        .map((page) => language + page);
      const neighbour = async (page, kind) => new URL(
        new RegExp(`class="${kind}-page" href="([^"]+)`).exec(await htmlOf(page))[1], site.address + page);
      for (let i = 1; i < order.length; i++) {
        assert.equal((await neighbour(order[i - 1], "next")).href, site.address + order[i]);
        assert.equal((await neighbour(order[i], "prev")).href, site.address + order[i - 1]);
      }
    }
  },

  async "a link to a source file shows the whole file"() {
    await open(scaling);
    await leave(() => browser.click('article a[href$="examples/09_scaling.cpp.html"]'));
    const shown = await browser.run(() => {
      for (const number of document.querySelectorAll(".linenos")) number.remove();
      return document.querySelector(".source pre").textContent;
    });
    assert.equal(shown, fs.readFileSync(path.join(course, "../examples/09_scaling.cpp"), "utf8"));
  },

  async "the page and its Run button follow the system's colours, until the reader chooses others"() {
    const areLight = () => browser.run(() => [
      getComputedStyle(document.body).color, getComputedStyle(document.querySelector(".heed")).color,
    ].map((ink) => Number(ink.match(/\d+/)[0]) < 128));
    await open(scaling, { scheme: "light" });
    assert.deepEqual(await areLight(), [true, true]);
    await open(scaling, { scheme: "dark" });
    assert.deepEqual(await areLight(), [false, false]);
    await browser.press("Enter", ".theme-toggle-content button");
    assert.deepEqual(await areLight(), [true, true]);
    await browser.run(() => localStorage.clear());
    // The theme logs each change. That is no error.
    const logged = browser.complaints.findIndex((line) => line.includes("Changed to light mode."));
    if (logged >= 0) browser.complaints.splice(logged, 1);
  },

  async "pages fit a phone, whose menu opens from the keyboard"() {
    for (const page of ["index.html", "docs/api.html", "zh/course/13-transformer.html", scaling]) {
      await open(page, { width: 360 });
      await assertNoSidewaysScroll();
    }
    await tabTo("#__navigation");
    await browser.press(" ");
    await until(() => browser.run(() =>
      document.querySelector(".sidebar-drawer").getBoundingClientRect().x === 0), "the menu");
  },

  async "the Tab key reaches the search, the contents, the switches, the Run button and the next page"() {
    await open(scaling);
    for (const control of [".skip-to-content", "input[name=q]", "summary", "[aria-current=page]",
      ".language-switch", ".theme-toggle", ".heed button", ".next-page"]) await tabTo(control);
    await leave(() => browser.press("Enter"));
    assert.equal(await here(), "course/10-masks.html");
  },
};

function prepare() {
  module.exports.page = site.address;
}

module.exports = { prepare, tests };
