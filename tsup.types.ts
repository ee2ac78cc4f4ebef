// Declares the types of a library's exports. That takes ten times as long as building its code, and
// neither tests nor executables need it, so it is a task of its own.
import { existsSync, readFileSync } from "node:fs";
import { basename } from "node:path";
import type { Options } from "tsup";
import type { Manifest } from "./scripts/workspaces.mjs";

const { exports = {} }: Manifest = JSON.parse(readFileSync("package.json", "utf8"));
const entry = Object.values(exports)
  .flatMap((target) => (typeof target === "string" ? [] : [basename(target.import.types, ".d.ts")]))
  .map((name) => [name, existsSync(`src/${name}.ts`) ? `src/${name}.ts` : `src/${name}/index.ts`]);

export default {
  entry: Object.fromEntries(entry),
  outDir: "dist/lib",
  format: ["esm", "cjs"],
  clean: true,
  dts: {
    only: true,
    compilerOptions: {
      // `npm run typecheck` checks them.
      noCheck: true,
      // It is not published, so those of its types that are exported have to be copied in.
      paths: { "@failform/kube-rules/*": ["../kube-rules/src/*.ts"] },
      baseUrl: ".",
    },
  },
} satisfies Options;
