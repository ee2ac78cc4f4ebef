import type { Options } from "tsup";
import { library } from "../../tsup.base.js";

// For load-yaml.cjs. The parser's build for Node.js requires built-in modules, which fails in a user's ES module bundle.
const yaml: Options = {
  ...library(["src/yaml.ts"]),
  outDir: "dist/yaml",
  format: ["cjs"],
  platform: "browser",
};

export default [{ ...library(["src/index.ts", "src/schema.ts"]), external: ["#load-yaml"] }, yaml];
