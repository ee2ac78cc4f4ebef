import { readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import ts from "typescript";

/**
 * @typedef {object} Source
 * @property {string} file Its path in the workspace, such as `src/index.ts`.
 * @property {string[]} packages What it imports by name, with any subpath.
 * @property {string[]} files What it imports by path, as paths in the workspace. Types count too.
 * @property {ts.Node[]} nodes
 *
 * @typedef {import("../workspaces.mjs").Workspace & {sources: Source[]}} Workspace
 */

/**
 * @param {import("../workspaces.mjs").Workspace} workspace
 * @returns {Workspace}
 */
export function withSources(workspace) {
  const names = readdirSync(join(workspace.path, "src"), { recursive: true, encoding: "utf8" });
  const files = names.filter((name) => name.endsWith(".ts")).map((name) => `src/${name}`);
  return { ...workspace, sources: files.sort().map((file) => read(workspace.path, file)) };
}

/**
 * @param {Workspace} workspace
 * @param {ts.Node} node
 */
export function placeOf({ folder }, node) {
  const source = node.getSourceFile();
  return `${folder}/${source.fileName}:${source.getLineAndCharacterOfPosition(node.getStart()).line + 1}`;
}

/**
 * @param {string} folder
 * @param {string} file
 * @returns {Source}
 */
function read(folder, file) {
  const text = readFileSync(join(folder, file), "utf8");
  const imports = ts.preProcessFile(text).importedFiles.map(({ fileName }) => fileName);
  /** @type {ts.Node[]} */
  const nodes = [ts.createSourceFile(file, text, ts.ScriptTarget.Latest, true)];
  for (const node of nodes) node.forEachChild((child) => void nodes.push(child));
  return {
    file,
    packages: imports.filter((name) => !/^[.#]/.test(name) && !name.includes(":")),
    files: imports
      .filter((name) => name.startsWith("."))
      .map((name) => posix.join(file, "..", name.replace(/\.js$/, ".ts"))),
    nodes,
  };
}
