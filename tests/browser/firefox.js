// Drives a headless Firefox by WebDriver BiDi, over a WebSocket on this machine.
"use strict";

const { spawn } = require("child_process");
const { once } = require("events");
const fs = require("fs");
const path = require("path");
const WebSocket = require("ws");

const { Browser } = require("./browser");

const keys = {
  Tab: "\uE004", Enter: "\uE006", End: "\uE010", Home: "\uE011",
  ArrowLeft: "\uE012", ArrowUp: "\uE013", ArrowRight: "\uE014", ArrowDown: "\uE015",
};

class Firefox extends Browser {
  /** @param {string} profile a folder for the browser's own files */
  constructor(profile) {
    super();
    fs.mkdirSync(profile);
    fs.writeFileSync(path.join(profile, "user.js"),
      'user_pref("network.dns.disabled", true); user_pref("network.proxy.type", 0);');
    // Only Firefox's own window may change the colour scheme, and that needs the last flag.
    this.process = this.watch(spawn(process.env.FIREFOX || "firefox-esr",
      ["--headless", "--profile", profile, "--remote-debugging-port", "0", "--remote-allow-system-access"],
      { stdio: ["ignore", "ignore", "pipe"] }));
  }

  receive({ id, result, error, message, method, params }) {
    if (this.calls.has(id)) return this.answer(id, result, error && `${error}: ${message}`);
    if (method === "browsingContext.load" && params.context === this.context && this.loaded) this.loaded();
    if (method === "network.beforeRequestSent") this.requests.push(params.request.url);
    if (method === "log.entryAdded") this.complaints.push(String(params.text).slice(0, 600));
  }

  send(method, params = {}) {
    return this.call({ method, params }, (text) => this.socket.send(text));
  }

  async start() {
    const address = await new Promise((resolve, reject) => {
      this.calls.set(0, { resolve, reject });
      let output = "";
      this.process.stderr.on("data", (text) => {
        const found = /listening on (ws:\S+)\s/.exec(output += text);
        if (found) resolve(found[1]);
      });
    });
    this.socket = new WebSocket(`${address}/session`).on("message", (text) => this.receive(JSON.parse(text)));
    await once(this.socket, "open");
    await this.send("session.new", { capabilities: {} });
    this.window = (await this.send("browsingContext.getTree", { "moz:scope": "chrome" })).contexts[0].context;
    this.context = (await this.send("browsingContext.create", { type: "tab" })).context;
    const events = ["browsingContext.load", "network.beforeRequestSent", "log.entryAdded"];
    await this.send("session.subscribe", { events, contexts: [this.context] });
  }

  async stop() {
    if (!this.failure) await Promise.all([once(this.process, "exit"), this.process.kill()]);
  }

  async show(url, { width, height, scheme, scale }) {
    const { context } = this;
    const setting = "layout.css.prefers-color-scheme.content-override";
    await this.evaluate(this.window, `Services.prefs.setIntPref("${setting}", ${scheme === "dark" ? 0 : 1})`);
    await this.send("browsingContext.setViewport",
      { context, viewport: { width, height }, devicePixelRatio: scale });
    await this.send("browsingContext.navigate", { context, url, wait: "complete" });
  }

  async evaluate(context, expression) {
    const { result, exceptionDetails } =
      await this.send("script.evaluate", { expression, target: { context }, awaitPromise: true });
    if (exceptionDetails) throw new Error(exceptionDetails.text);
    return result;
  }

  async runIn(context, action, values) {
    const { value } = await this.evaluate(context,
      `(async () => JSON.stringify(await (${action})(...${JSON.stringify(values)})))()`);
    return value && JSON.parse(value);
  }

  run(action, ...values) {
    return this.runIn(this.context, action, values);
  }

  async runInFrame(action, ...values) {
    const [frame] = (await this.send("browsingContext.getTree", { root: this.context })).contexts[0].children;
    return frame && this.runIn(frame.context, action, values);
  }

  perform(type, actions) {
    return this.send("input.performActions",
      { context: this.context, actions: [{ type, id: type, actions }] });
  }

  clickAt({ x, y }) {
    return this.perform("pointer",
      [{ type: "pointerMove", x, y }, { type: "pointerDown", button: 0 }, { type: "pointerUp", button: 0 }]);
  }

  pressKey(key) {
    return this.type(keys[key] || key);
  }

  type(text) {
    return this.perform("key",
      [...text].flatMap((value) => [{ type: "keyDown", value }, { type: "keyUp", value }]));
  }

  /** The protocol can choose files but no folder, so their paths in the folder are added here. */
  async chooseFolder(selector, folder) {
    const filesIn = (place) => fs.readdirSync(place, { withFileTypes: true }).flatMap((entry) =>
      entry.isDirectory() ? filesIn(path.join(place, entry.name)) : [path.join(place, entry.name)]);
    const files = filesIn(folder);
    await this.run((paths) => addEventListener("input", ({ target }) => [...target.files].forEach((file, i) =>
      Object.defineProperty(file, "webkitRelativePath", { value: paths[i] })), { capture: true, once: true }),
    files.map((file) => path.relative(path.dirname(folder), file)));
    const element = await this.evaluate(this.context, `document.querySelector(${JSON.stringify(selector)})`);
    await this.send("input.setFiles", { context: this.context, element, files });
  }

  async workers() {
    const { realms } = await this.send("script.getRealms", { type: "dedicated-worker" });
    return realms.map(({ origin }) => origin);
  }
}

module.exports = { Firefox };
