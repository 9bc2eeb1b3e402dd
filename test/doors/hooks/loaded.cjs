// Preloaded into a hook, to write down the parts of the bundle and the modules of Node's that it loads.
const { writeFileSync } = require("node:fs");
const { basename } = require("node:path");
const vm = require("node:vm");

const parts = [];
const uncached = [];
vm.Script = class extends vm.Script {
  constructor(source, options) {
    super(source, options);
    parts.push(basename(options.filename));
    if (this.cachedDataRejected) uncached.push(basename(options.filename));
  }
};
const before = process.moduleLoadList.length;
process.on("exit", () => {
  const modules = process.moduleLoadList.slice(before).flatMap((entry) => /^NativeModule (.*)/.exec(entry)?.[1] ?? []);
  writeFileSync(process.env.LOADED_FILE, JSON.stringify({ parts, uncached, modules }));
});
