/** @import {Workspace} from "./sources.mjs" */
import ts from "typescript";
import { placeOf } from "./sources.mjs";

const LONGEST = 150;

/**
 * @param {Workspace} workspace
 * @returns {Generator<string>}
 */
export function* checkPatterns(workspace) {
  for (const node of workspace.sources.flatMap(({ nodes }) => nodes)) {
    const isPattern =
      ts.isRegularExpressionLiteral(node) ||
      (ts.isTaggedTemplateExpression(node) && ts.isNoSubstitutionTemplateLiteral(node.template)) ||
      (ts.isStringLiteralLike(node) && node.text.split("|").length > 3);
    if (isPattern && node.getWidth() > LONGEST && !node.getText().includes("\n"))
      yield `${placeOf(workspace, node)}: a pattern of over ${LONGEST} characters; build it from named parts, or make it a table`;
  }
}
