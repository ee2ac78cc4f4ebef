import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const repositoryRoot = fileURLToPath(new URL("..", import.meta.url));

/**
 * @typedef {object} Manifest
 * @property {string} name
 * @property {boolean} [private]
 * @property {Record<string, string>} [bin]
 * @property {Record<string, string | {import: {types: string}}>} [exports]
 * @property {Record<string, string>} [dependencies]
 * @property {Record<string, string>} [devDependencies]
 *
 * @typedef {{name: string, folder: string, path: string, manifest: Manifest}} Workspace
 */

/** @returns {Workspace[]} */
export function workspaces(root = repositoryRoot) {
  return ["packages", "apps"].flatMap((group) =>
    readdirSync(join(root, group))
      .filter((name) => existsSync(join(root, group, name, "package.json")))
      .map((name) => {
        const path = join(root, group, name);
        const manifest = JSON.parse(readFileSync(join(path, "package.json"), "utf8"));
        return { name, folder: `${group}/${name}`, path, manifest };
      }),
  );
}
