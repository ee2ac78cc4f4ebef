import type { Fields } from "../fields/fields.js";
import type { Site } from "./site.js";
import type { State } from "../engine/machine.js";
import { unchanged } from "../query/query.js";
import { loadPathTemplate } from "../query/template.js";
import { loadExit, loadInput, loadNext, loadPlacedOutput } from "./flow.js";

export function loadPass(fields: Fields, site: Site): State {
  const input = loadInput(fields, site);
  const parameters = (!site.jsonata && loadPathTemplate(fields, "Parameters")) || unchanged;
  const constant = site.jsonata ? undefined : fields.raw("Result");
  const output = loadPlacedOutput(fields, site);
  const exit = loadExit(fields, site, loadNext(fields, site));
  return (raw, scope) => {
    const effective = parameters(input(raw, scope), scope);
    const result = constant === undefined ? effective : constant;
    return exit(result, output(result, scope), scope);
  };
}
