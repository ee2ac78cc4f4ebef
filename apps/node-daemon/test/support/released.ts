import { chmodSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { scratch } from "@failform/test-support/executables";

/**
 * A provisioned host as version 0.1.0 left it, and the config that it applied last. In `applied` it has moved
 * a unit to another target. In `dropped` it has then given back the keys that the config dropped.
 */
export function releasedHost(name) {
  const { config, paths } = JSON.parse(
    readFileSync(new URL(`../fixtures/hosts-0.1.0/${name}.json`, import.meta.url), "utf8"),
  );
  const root = scratch();
  for (const [path, { link, text, mode }] of Object.entries(paths)) {
    const real = join(root, path);
    mkdirSync(dirname(real), { recursive: true });
    if (link) symlinkSync(link, real);
    else if (text === undefined) mkdirSync(real);
    else writeFileSync(real, text.replace("core:x:0:0", `core:x:${process.getuid()}:${process.getgid()}`));
    if (mode) chmodSync(real, mode);
  }
  return { root, config };
}
