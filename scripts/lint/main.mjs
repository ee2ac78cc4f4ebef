// The rules of CONTRIBUTING.md that Biome cannot check. Usage: node scripts/lint/main.mjs [ROOT]
import { workspaces } from "../workspaces.mjs";
import { checkCircles } from "./circles.mjs";
import { checkComments } from "./comments.mjs";
import { checkFailures } from "./failures.mjs";
import { checkLayers } from "./layers.mjs";
import { checkPatterns } from "./patterns.mjs";
import { withSources } from "./sources.mjs";

const all = workspaces(process.argv[2]).map(withSources);
const problems = all.flatMap((workspace) =>
  [checkLayers, checkCircles, checkFailures, checkPatterns, checkComments].flatMap((check) => [
    ...check(workspace, all),
  ]),
);
for (const problem of problems) console.error(problem);
if (problems.length === 0) console.log(`${all.length} workspaces keep to the architecture.`);
else process.exitCode = 1;
