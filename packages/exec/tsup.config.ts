import { library } from "../../tsup.base.js";

const programs = { parent: "src/foreground/parent.ts", "masking-relay": "src/output/masking-relay.ts" };

// The shim gives the CommonJS build `import.meta.url`, beside which it finds the two programs.
export default {
  ...library([]),
  entry: { index: "src/index.ts", foreground: "src/foreground/index.ts", ...programs },
  shims: true,
};
