// Drives a headless Chromium by its DevTools protocol, over a pair of pipes.
"use strict";

const { spawn } = require("child_process");
const { once } = require("events");

const { Browser } = require("./browser");

const keyCodes = {
  Tab: 9, Enter: 13, " ": 32, End: 35, Home: 36, ArrowLeft: 37, ArrowUp: 38, ArrowRight: 39, ArrowDown: 40,
};

class Chromium extends Browser {
  /** @param {string} profile a folder for the browser's own files */
  constructor(profile) {
    super();
    // It opens only pages that this test wrote; its sandbox cannot start in most containers.
    this.process = this.watch(spawn(process.env.CHROMIUM || "chromium", [
      "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--no-first-run",
      "--disable-background-networking", "--disable-component-update", "--disable-extensions",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server",
      "--remote-debugging-pipe", `--user-data-dir=${profile}`,
    ], { stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"] }));

    let unread = "";
    this.process.stdio[4].setEncoding("utf8").on("data", (text) => {
      const messages = (unread + text).split("\0");
      unread = messages.pop();
      for (const message of messages) this.receive(JSON.parse(message));
    });
    for (const pipe of this.process.stdio.slice(3)) pipe.on("error", (error) => this.fail(error));
  }

  receive({ id, result, error, method, params }) {
    if (this.calls.has(id)) return this.answer(id, result, error && error.message);
    if (method === "Target.detachedFromTarget" && params.sessionId === this.frameSession) {
      this.frameSession = undefined;
    }
    if (method === "Target.attachedToTarget" && params.targetInfo.type !== "page") this.watchChild(params);
    if (method === "Page.loadEventFired" && this.loaded) this.loaded();
    if (method === "Network.requestWillBeSent") this.requests.push(params.request.url);
    if (["Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"].includes(method)) {
      this.complaints.push(JSON.stringify(params).slice(0, 600));
    }
  }

  /** Workers and sandboxed frames have consoles and requests of their own. One may end at any time. */
  watchChild({ sessionId, targetInfo }) {
    if (targetInfo.type === "iframe") this.frameSession = sessionId;
    const methods = ["Runtime.enable", "Log.enable", "Network.enable", "Runtime.runIfWaitingForDebugger"];
    for (const method of methods) this.send(method, {}, sessionId).catch(() => {});
  }

  send(method, params = {}, sessionId = this.session) {
    return this.call({ method, params, sessionId }, (text) => this.process.stdio[3].write(`${text}\0`));
  }

  async start() {
    const { targetId } = await this.send("Target.createTarget", { url: "about:blank" });
    this.session = (await this.send("Target.attachToTarget", { targetId, flatten: true })).sessionId;
    for (const domain of ["Page", "Runtime", "Log", "Network"]) await this.send(`${domain}.enable`);
    await this.send("Emulation.setFocusEmulationEnabled", { enabled: true });
    await this.send("Target.setAutoAttach",
      { autoAttach: true, waitForDebuggerOnStart: true, flatten: true });
  }

  async stop() {
    if (this.failure) return;
    this.session = undefined;
    await Promise.all([once(this.process, "exit"), this.send("Browser.close").catch(() => {})]);
  }

  async show(url, { width, height, scheme, scale }) {
    await this.send("Emulation.setDeviceMetricsOverride",
      { width, height, deviceScaleFactor: scale, mobile: false });
    await this.send("Emulation.setEmulatedMedia",
      { features: [{ name: "prefers-color-scheme", value: scheme }] });
    const loaded = new Promise((resolve) => (this.loaded = resolve));
    await this.send("Page.navigate", { url });
    await loaded;
  }

  /** Calls a function in the page, and returns its result. */
  run(action, ...values) {
    return this.runIn(this.session, action, ...values);
  }

  /** The same in the page's frame. It gives nothing while there is none. */
  async runInFrame(action, ...values) {
    return this.frameSession && this.runIn(this.frameSession, action, ...values);
  }

  async runIn(session, action, ...values) {
    const expression = `(${action})(...${JSON.stringify(values)})`;
    const { result, exceptionDetails } = await this.send("Runtime.evaluate",
      { expression, returnByValue: true, awaitPromise: true }, session);
    if (exceptionDetails) throw new Error(exceptionDetails.exception.description);
    return result.value;
  }

  async clickAt(place) {
    for (const type of ["mousePressed", "mouseReleased"]) {
      await this.send("Input.dispatchMouseEvent", { type, ...place, button: "left", clickCount: 1 });
    }
  }

  async pressKey(key) {
    const text = { Enter: "\r", " ": " " }[key];
    for (const type of ["keyDown", "keyUp"]) {
      await this.send("Input.dispatchKeyEvent", { type, key, text, windowsVirtualKeyCode: keyCodes[key] });
    }
  }

  type(text) {
    return this.send("Input.insertText", { text });
  }

  /** Does what the dialog of that file input would. */
  async chooseFolder(selector, folder) {
    const { result } = await this.send("Runtime.evaluate",
      { expression: `document.querySelector(${JSON.stringify(selector)})` });
    await this.send("DOM.setFileInputFiles", { objectId: result.objectId, files: [folder] });
  }

  /** The addresses of the workers that are running. */
  async workers() {
    const { targetInfos } = await this.send("Target.getTargets");
    return targetInfos.filter(({ type }) => type === "worker").map(({ url }) => url);
  }
}

module.exports = { Chromium };
