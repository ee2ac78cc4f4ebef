import type { Options } from "tsup";

// tsup leaves a package's `dependencies` external and bundles the rest, which is how the private
// packages (listed under `devDependencies`) end up inside whatever uses them.
const shared: Options = { target: "node20.19", clean: true, removeNodeProtocol: false };

export function library(entry: string[]): Options {
  return { ...shared, entry, outDir: "dist/lib", format: ["esm", "cjs"], dts: true };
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
