// What the tests do with a browser. chromium.js and firefox.js each add their protocol:
// start, stop, show, run, runInFrame, clickAt, pressKey, type, chooseFolder and workers.
"use strict";

const { pathToFileURL } = require("url");

class Browser {
  constructor() {
    this.calls = new Map();
    this.lastId = 0;
    /** Whatever the pages logged or threw, and every address that they asked for. */
    this.complaints = [];
    this.requests = [];
  }

  /** Sends a message with `write`, and waits for its answer. */
  call(message, write) {
    if (this.failure) return Promise.reject(this.failure);
    const id = ++this.lastId;
    write(JSON.stringify({ id, ...message }));
    return new Promise((resolve, reject) => this.calls.set(id, { resolve, reject }));
  }

  answer(id, result, error) {
    const { resolve, reject } = this.calls.get(id);
    this.calls.delete(id);
    return error ? reject(new Error(error)) : resolve(result);
  }

  fail(reason) {
    this.failure = this.failure || new Error(`${this.constructor.name} is not running: ${reason}`);
    for (const { reject } of this.calls.values()) reject(this.failure);
  }

  watch(process) {
    return process.on("error", (error) => this.fail(error))
      .on("exit", (status) => this.fail(`it ended with status ${status}`));
  }

  /** Opens a file, or an address. */
  open(page, { width = 1320, scheme = "light", scale = 1 } = {}) {
    return this.show(/^https?:/.test(page) ? page : pathToFileURL(page).href,
      { width, height: 900, scheme, scale });
  }

  texts(selector) {
    return this.run((s) => [...document.querySelectorAll(s)].map((e) => e.textContent), selector);
  }

  async numbers(selector) {
    return (await this.texts(selector)).map((text) =>
      Number(text.replace("−", "-").replace("∞", "Infinity")));
  }

  /** A real click, so that it fails on an element that is hidden or covered. */
  async click(selector, index = 0) {
    await this.clickAt(await this.run((s, i) => {
      const element = document.querySelectorAll(s)[i];
      element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
      const { x, y, width, height } = element.getBoundingClientRect();
      return { x: x + width / 2, y: y + height / 2 };
    }, selector, index));
  }

  /** Presses a key, after moving the focus to `selector` if one is given. */
  async press(key, selector) {
    if (selector) await this.run((s) => document.querySelector(s).focus(), selector);
    await this.pressKey(key);
  }
}

module.exports = { Browser };
