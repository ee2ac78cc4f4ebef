import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { repositoryRoot, workspaces } from "../workspaces.mjs";

/**
 * Builds a workspace and what it uses, or everything for any other folder, and says whether that worked.
 * @param {string | undefined} folder
 */
export function buildFor(folder) {
  const names = workspaces().flatMap((each) => (each.folder === folder ? [each.manifest.name] : []));
  const script = join(repositoryRoot, "scripts/build.mjs");
  return spawnSync(process.execPath, [script, "--no-types", ...names], { stdio: "inherit" }).status === 0;
}

/**
 * Vitest's global setup. Tests run what is built, so watch mode builds before it runs them again.
 * A package whose build fails is left without one, and so is never tested as it was.
 * @param {import("vitest/node").TestProject} project
 */
export function setup(project) {
  project.onTestsRerun(() => void buildFor(process.env.TEST_FOLDER));
}
