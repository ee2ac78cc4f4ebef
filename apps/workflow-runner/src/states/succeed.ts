import { chain } from "../data/maybe-promise.js";
import type { State } from "../engine/machine.js";
import type { Fields } from "../fields/fields.js";
import { loadInput, loadOutput, stepTo } from "./flow.js";
import type { Site } from "./site.js";

export function loadSucceed(fields: Fields, site: Site): State {
  const input = loadInput(fields, site);
  const output = loadOutput(fields, site);
  site.graph.end(site.name);
  return (raw, scope) => chain(output(input(raw, scope), scope), (value) => stepTo(undefined, value, scope));
}
