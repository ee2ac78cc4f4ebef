/** @import {Source, Workspace} from "./sources.mjs" */
import { posix } from "node:path";
import ts from "typescript";
import { placeOf } from "./sources.mjs";

/**
 * Whatever a published library exports has a doc comment.
 * @param {Workspace} workspace
 * @returns {Generator<string>}
 */
export function* checkComments(workspace) {
  const { manifest, sources } = workspace;
  for (const [subpath, target] of Object.entries(manifest.exports ?? {})) {
    if (typeof target === "string") continue;
    const places = [`src/${subpath}.ts`, `src/${subpath}/index.ts`].map((path) => posix.normalize(path));
    const entry = sources.find(({ file }) => places.includes(file));
    for (const [name, declaration] of entry ? exportsOf(entry, sources) : []) {
      if (ts.getJSDocCommentsAndTags(declaration).length === 0)
        yield `${placeOf(workspace, declaration)}: ${name} is public, and has no doc comment`;
    }
  }
}

/**
 * Each name that a file exports, with its first declaration.
 * @param {Source} source
 * @param {Source[]} sources
 * @returns {Map<string, ts.Node>}
 */
function exportsOf({ file, nodes }, sources) {
  /** @type {Map<string, ts.Node>} */
  const found = new Map();
  for (const node of nodes) {
    if (ts.isExportSpecifier(node)) {
      const path = posix.join(file, "..", node.parent.parent.moduleSpecifier?.getText().slice(1, -4) ?? "");
      const from = sources.find((other) => other.file === `${path}.ts`);
      const declaration = from && exportsOf(from, sources).get((node.propertyName ?? node.name).text);
      if (declaration) found.set(node.name.text, declaration);
    } else if (node.kind === ts.SyntaxKind.ExportKeyword) {
      const [declaration] = ts.isVariableStatement(node.parent)
        ? node.parent.declarationList.declarations
        : [node.parent];
      const name = declaration?.forEachChild((child) => (ts.isIdentifier(child) ? child.text : undefined));
      if (declaration && name && !found.has(name)) found.set(name, declaration);
    }
  }
  return found;
}
