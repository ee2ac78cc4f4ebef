import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Options } from "tsup";

/** Writes the licence of each package that was bundled beside the bundle. */
const licences: NonNullable<Options["esbuildPlugins"]>[number] = {
  name: "licences",
  setup(build) {
    build.onEnd(({ metafile }) => {
      const paths = Object.keys(metafile?.inputs ?? {});
      const folders = new Set(
        paths.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?(?!tsup)[^/]+/.exec(path) ?? []),
      );
      for (const folder of folders) {
        const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name)) ?? "LICENSE";
        cpSync(join(folder, file), `dist/bundled/${folder.split("node_modules/").at(-1)}/LICENSE`);
      }
    });
  },
};

// tsup leaves a package's `dependencies` external and bundles the rest, which is how the private
// packages (listed under `devDependencies`) end up inside whatever uses them.
const shared: Options = {
  target: "node20.19",
  // The types are left to tsup.types.ts.
  clean: ["!**/*.d.{ts,cts}"],
  removeNodeProtocol: false,
  esbuildPlugins: [licences],
};

export function library(entry: string[]): Options {
  return { ...shared, entry, outDir: "dist/lib", format: ["esm", "cjs"] };
}

/** Split into chunks, so that `--help` loads none of what a command imports lazily. */
export function executable(): Options {
  const publicDir = "../../packages/cli-kit/launcher";
  return {
    ...shared,
    entry: ["src/cli.ts"],
    outDir: "dist/cli",
    format: ["esm"],
    splitting: true,
    publicDir,
  };
}
