import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Options } from "tsup";
import { library } from "../../tsup.base.js";

const exported = { index: "src/index.ts", foreground: "src/foreground/index.ts" };
const loadedByPath = {
  parent: "src/foreground/parent.ts",
  spawn: "src/start/spawn.ts",
  "masking-relay": "src/output/masking-relay.ts",
};

/** Writes the licence of each package that was bundled beside the bundle. */
const licences: NonNullable<Options["esbuildPlugins"]>[number] = {
  name: "licences",
  setup(build) {
    build.onEnd(({ metafile }) => {
      const paths = Object.keys(metafile?.inputs ?? {});
      const folders = new Set(
        paths.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?(?!tsup)[^/]+/.exec(path) ?? []),
      );
      const notices = [...folders].sort().map((folder) => {
        const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name)) ?? "LICENSE";
        return `# ${folder.split("node_modules/").at(-1)}\n\n${readFileSync(join(folder, file), "utf8")}`;
      });
      if (notices.length > 0) {
        mkdirSync("dist", { recursive: true });
        writeFileSync("dist/BUNDLED-LICENSES.txt", notices.join("\n"));
      }
    });
  },
};

export default {
  ...library([]),
  entry: { ...exported, ...loadedByPath },
  dts: { entry: exported },
  // This gives the CommonJS build `import.meta.url`.
  shims: true,
  // execa is only an ES module, which some CommonJS loaders cannot take, so that build has it inside.
  noExternal: ["execa"],
  esbuildOptions(options, { format }) {
    if (format === "esm") options.external = ["execa"];
  },
  esbuildPlugins: [licences],
} satisfies Options;
