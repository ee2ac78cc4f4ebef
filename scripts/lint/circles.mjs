/** @import {Workspace} from "./sources.mjs" */

/**
 * The files and folders that stand side by side must import each other in no circle. A folder imports what
 * anything in it does, so no two files can form one either.
 * @param {Workspace} workspace
 * @returns {Generator<string>}
 */
export function* checkCircles({ folder, sources }) {
  /** @type {Map<string, Map<string, string>>} For each entry, its siblings that it imports, and how. */
  const imports = new Map();
  for (const { file, files } of sources) {
    for (const target of files) {
      const [from, to] = siblingsHolding(file, target);
      imports.set(from, (imports.get(from) ?? new Map()).set(to, `${file} imports ${target}`));
    }
  }
  for (const start of [...imports.keys()]) {
    const circle = shortestCircle(start, imports);
    if (!circle) continue;
    yield `${folder} has an import circle through ${start}: ${circle.join("; ")}`;
    // Each circle is told once.
    imports.delete(start);
  }
}

/**
 * @param {string} one
 * @param {string} other
 * @returns {[string, string]}
 */
function siblingsHolding(one, other) {
  const [a, b] = [one.split("/"), other.split("/")];
  const depth = a.findIndex((part, index) => part !== b[index]) + 1;
  return [a.slice(0, depth).join("/"), b.slice(0, depth).join("/")];
}

/**
 * @param {string} start
 * @param {Map<string, Map<string, string>>} imports
 * @returns {string[] | undefined}
 */
function shortestCircle(start, imports) {
  /** @type {Map<string, string[]>} */
  const ways = new Map([[start, []]]);
  for (const [entry, way] of ways) {
    for (const [next, how] of imports.get(entry) ?? []) {
      if (next === start) return [...way, how];
      if (!ways.has(next)) ways.set(next, [...way, how]);
    }
  }
  return undefined;
}
