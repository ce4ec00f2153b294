// node main.js PATH_TO_HEED SITE [--firefox] [--lessons=all|N,N...] [SUITE...]: see the script `run`.
"use strict";

const { runSuites } = require("../browser/runner");
const { site } = require("./site");

const suites = {
  pages: require("./pages_test"),
  lessons: require("./lessons_test"),
  playground: require("./playground_test"),
  folders: require("./folders_test"),
};

const names = process.argv.slice(4).filter((word) => !word.startsWith("--"));
site.open(process.argv[3]).then(() =>
  runSuites(suites, names, (url) => url.startsWith(site.address) || /^(blob|data):/.test(url)));
