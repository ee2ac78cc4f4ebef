// Enforces the import directions of docs/architecture.md. Usage: node scripts/check-imports.mjs [ROOT]
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve, sep } from "node:path";
import ts from "typescript";
import { workspaces } from "./workspaces.mjs";

/** A package may import only those before it. Apps come after all of them, and never import each other. */
const LAYERS = [
  "error-envelope",
  "runtime",
  "diagnose",
  "exec",
  "kubernetes",
  "database",
  "reporter",
  "inbox",
  "cli-kit",
  "cli",
];

const all = workspaces(process.argv[2]);
const problems = all.flatMap((workspace) => [...checkManifest(workspace), ...checkSources(workspace)]);
for (const problem of problems) console.error(problem);
if (problems.length === 0) console.log(`The imports of ${all.length} workspaces point the right way.`);
else process.exitCode = 1;

/**
 * @param {import("./workspaces.mjs").Workspace} workspace
 * @returns {Generator<string>}
 */
function* checkManifest({ name, folder, manifest }) {
  if (folder.startsWith("packages/") && !LAYERS.includes(name)) yield `${folder} has no place in the layers`;
  const { dependencies = {}, devDependencies = {} } = manifest;
  const reach = LAYERS.includes(name) ? LAYERS.slice(0, LAYERS.indexOf(name)) : LAYERS;
  for (const other of all) {
    const used = other.manifest.name;
    if (!(used in dependencies || used in devDependencies)) continue;
    if (!reach.includes(other.name)) yield `${folder} may not depend on ${used}`;
    if (!other.manifest.private) continue;
    if (used in dependencies)
      yield `${folder}: ${used} is private, so it goes in devDependencies to be bundled`;
    for (const needed of Object.keys(other.manifest.dependencies ?? {})) {
      if (!(needed in dependencies)) yield `${folder} bundles ${used}, so it must depend on ${needed}`;
    }
  }
}

/**
 * @param {import("./workspaces.mjs").Workspace} workspace
 * @returns {Generator<string>}
 */
function* checkSources({ folder, path, manifest }) {
  const declared = { ...manifest.dependencies, ...manifest.devDependencies };
  for (const file of readdirSync(join(path, "src"), { recursive: true, encoding: "utf8" })) {
    if (!file.endsWith(".ts")) continue;
    const source = join(path, "src", file);
    for (const { fileName: specifier } of ts.preProcessFile(readFileSync(source, "utf8")).importedFiles) {
      const where = `${folder}/src/${file} imports ${specifier}`;
      if (specifier.startsWith(".")) {
        if (!resolve(dirname(source), specifier).startsWith(path + sep))
          yield `${where}, outside its workspace`;
        continue;
      }
      const name = specifier.split("/", specifier.startsWith("@") ? 2 : 1).join("/");
      if (!name.includes(":") && !(name in declared)) yield `${where}, which its package.json does not list`;
    }
  }
}
