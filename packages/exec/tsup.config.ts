import { library } from "../../tsup.base.js";

const exported = { index: "src/index.ts", foreground: "src/foreground/index.ts" };
const loadedByPath = {
  parent: "src/foreground/parent.ts",
  spawn: "src/start/spawn.ts",
  "masking-relay": "src/output/masking-relay.ts",
};

// The shim gives the CommonJS build `import.meta.url`.
export default {
  ...library([]),
  entry: { ...exported, ...loadedByPath },
  dts: { entry: exported },
  shims: true,
};
