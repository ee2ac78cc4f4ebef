import type { State } from "../engine/machine.js";
import type { Fields } from "../fields/fields.js";
import { unchanged } from "../query/query.js";
import { loadPathTemplate } from "../query/template.js";
import { loadExit, loadInput, loadNext, loadPlacedOutput } from "./flow.js";
import type { Site } from "./site.js";

export function loadPass(fields: Fields, site: Site): State {
  const input = loadInput(fields, site);
  const parameters = (!site.jsonata && loadPathTemplate(fields, "Parameters")) || unchanged;
  const constant = site.jsonata ? undefined : fields.raw("Result");
  const exit = loadExit(fields, site, loadPlacedOutput(fields, site), loadNext(fields, site));
  return (raw, scope) => {
    const effective = parameters(input(raw, scope), scope);
    return exit(constant === undefined ? effective : constant, scope);
  };
}
