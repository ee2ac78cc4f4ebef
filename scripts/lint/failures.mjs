/** @import {Workspace} from "./sources.mjs" */
import ts from "typescript";
import { placeOf } from "./sources.mjs";

const TABLE = "src/failures/table.ts";
const FAILURE_NAME = /^[A-Z][A-Za-z.\d]+$/;

/**
 * The compiler checks each name that goes through a table. This keeps a failure from going around one, and a
 * table from keeping a name that nothing gives.
 * @param {Workspace} workspace
 * @returns {Generator<string>}
 */
export function* checkFailures(workspace) {
  // These two hold `Failure` and `FailureTable` themselves.
  const mayConstruct = ["error-envelope", "runtime"].includes(workspace.name);
  const others = workspace.sources.filter(({ file }) => file !== TABLE);
  for (const { file, nodes } of mayConstruct ? [] : others) {
    for (const node of nodes) {
      const problem = wayAround(node, file.startsWith("src/failures/"));
      if (problem) yield `${placeOf(workspace, node)}: ${problem}; make it with the table in ${TABLE}`;
    }
  }
  const words = new Set(others.flatMap(({ nodes }) => nodes.flatMap(wordOf)));
  for (const node of workspace.sources.find(({ file }) => file === TABLE)?.nodes ?? []) {
    if (!ts.isPropertyAssignment(node) || !propertyOf(node.initializer, "meaning")) continue;
    const [name = ""] = wordOf(node.name);
    if (!words.has(name)) yield `${placeOf(workspace, node)}: nothing gives the name ${name}`;
  }
}

/**
 * @param {ts.Node} node
 * @param {boolean} isConversion Whether it may keep the name that a native failure came with.
 */
function wayAround(node, isConversion) {
  if (ts.isNewExpression(node) && node.expression.getText() === "Failure") {
    const name = node.arguments?.[0];
    return isConversion && name && !ts.isStringLiteralLike(name) ? undefined : "`new Failure`";
  }
  const name = propertyOf(node, "name");
  const isNamed = name && ts.isPropertyAssignment(name) && ts.isStringLiteralLike(name.initializer);
  return isNamed && FAILURE_NAME.test(name.initializer.getText().slice(1, -1)) && propertyOf(node, "cause")
    ? "an envelope that is written out"
    : undefined;
}

/**
 * @param {ts.Node} node
 * @param {string} key
 */
function propertyOf(node, key) {
  return ts.isObjectLiteralExpression(node)
    ? node.properties.find(({ name }) => name?.getText() === key)
    : undefined;
}

/** @param {ts.Node} node */
function wordOf(node) {
  return ts.isStringLiteralLike(node) || ts.isIdentifier(node) ? [node.text] : [];
}
