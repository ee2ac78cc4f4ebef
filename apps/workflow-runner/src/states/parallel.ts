import type { Fields } from "../fields/fields.js";
import type { Site } from "./site.js";
import { runChildren } from "../engine/children.js";
import type { State } from "../engine/machine.js";
import { runMachine } from "../engine/machine.js";
import { loadArguments, loadInput, loadResultFlow } from "./flow.js";
import { withRecovery } from "./recovery.js";

export function loadParallel(fields: Fields, site: Site): State {
  const input = loadInput(fields, site);
  const parameters = loadArguments(fields, site);
  const branches = fields.someObjects("Branches", (branch) => site.loadBranch(branch, false));
  const finish = loadResultFlow(fields, site);

  return withRecovery(fields, site, async (raw, scope) => {
    const data = await parameters(input(raw, scope), scope);
    if (data !== raw) scope.run.checkSize(data, "the input of the branches");
    const results = await runChildren(scope, branches, {
      concurrency: Infinity,
      start: (branch, index, signal) => runMachine(branch, data, scope.branch(index, signal)),
    });
    return finish(results, scope);
  });
}
