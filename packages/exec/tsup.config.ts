import type { Options } from "tsup";
import { library } from "../../tsup.base.js";

const exported = { index: "src/index.ts", foreground: "src/foreground/index.ts" };
const loadedByPath = {
  thread: "src/foreground/thread.ts",
  spawn: "src/start/spawn.ts",
  "masking-relay": "src/output/masking-relay.ts",
};

export default {
  ...library([]),
  entry: { ...exported, ...loadedByPath },
  // This gives the CommonJS build `import.meta.url`.
  shims: true,
  // execa is only an ES module, which some CommonJS loaders cannot take, so that build has it inside.
  noExternal: ["execa"],
  esbuildOptions(options, { format }) {
    if (format === "esm") options.external = ["execa"];
  },
} satisfies Options;
