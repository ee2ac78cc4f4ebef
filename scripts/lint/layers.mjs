/** @import {Source, Workspace} from "./sources.mjs" */

/** A package may import only those before it. Apps come after all of them, and never import each other. */
const LAYERS = [
  "test-support",
  "error-envelope",
  "runtime",
  "kube-rules",
  "diagnose",
  "exec",
  "kubernetes",
  "database",
  "reporter",
  "inbox",
  "cli-kit",
  "cli",
];

/**
 * @param {Workspace} workspace
 * @param {Workspace[]} all
 * @returns {Generator<string>}
 */
export function* checkLayers(workspace, all) {
  yield* checkManifest(workspace, all);
  const { folder, manifest, sources } = workspace;
  // It starts the labs, which benchmarks and people use too, from scripts/.
  if (workspace.name === "test-support") return;
  const declared = { ...manifest.dependencies, ...manifest.devDependencies };
  for (const { file, files, packages } of sources) {
    const where = `${folder}/${file} imports`;
    for (const path of files) if (path.startsWith("../")) yield `${where} ${path}, outside its workspace`;
    for (const specifier of packages) {
      const name = packageOf(specifier);
      if (!(name in declared)) yield `${where} ${specifier}, which its package.json does not list`;
      if (name === "@failform/test-support") yield `${where} ${specifier}, which is only for tests`;
    }
  }
  if (manifest.private) return;
  for (const needed of neededByBundled(sources, all)) {
    if (!manifest.dependencies?.[needed])
      yield `${folder} bundles code that needs ${needed}, so it must depend on it`;
  }
}

/**
 * @param {Workspace} workspace
 * @param {Workspace[]} all
 * @returns {Generator<string>}
 */
function* checkManifest({ name, folder, manifest }, all) {
  if (folder.startsWith("packages/") && !LAYERS.includes(name)) yield `${folder} has no place in the layers`;
  const { dependencies = {}, devDependencies = {} } = manifest;
  const reach = LAYERS.includes(name) ? LAYERS.slice(0, LAYERS.indexOf(name)) : LAYERS;
  for (const other of all) {
    const used = other.manifest.name;
    if (!(used in dependencies || used in devDependencies)) continue;
    if (!reach.includes(other.name)) yield `${folder} may not depend on ${used}`;
    if (other.manifest.private && used in dependencies)
      yield `${folder}: ${used} is private, so it goes in devDependencies to be bundled`;
  }
}

/**
 * The `dependencies` of private packages that these sources reach, file by file.
 * @param {Source[]} sources
 * @param {Workspace[]} all
 * @returns {Set<string>}
 */
function neededByBundled(sources, all) {
  /** @type {Set<string>} */
  const needed = new Set();
  /** @type {Map<Source, Workspace | undefined>} */
  const reached = new Map(sources.map((source) => [source, undefined]));
  /** @type {(owner: Workspace | undefined, path: string | undefined) => void} */
  const reach = (owner, path) => {
    const source = owner?.sources.find(({ file }) => file === path);
    if (source) reached.set(source, owner);
  };
  for (const [{ files, packages }, owner] of reached) {
    for (const path of files) reach(owner, path);
    for (const specifier of packages) {
      const name = packageOf(specifier);
      const bundled = all.find(({ manifest }) => manifest.private && manifest.name === name);
      if (bundled) reach(bundled, exportedFile(bundled, `.${specifier.slice(name.length)}`));
      else if (owner?.manifest.dependencies?.[name]) needed.add(name);
    }
  }
  return needed;
}

/**
 * @param {Workspace} workspace
 * @param {string} subpath
 */
function exportedFile({ manifest: { exports = {} } }, subpath) {
  const target = exports[subpath] ?? exports["./*"];
  return typeof target === "string" ? target.replace("*", subpath.slice(2)).slice(2) : undefined;
}

/** @param {string} specifier */
function packageOf(specifier) {
  return specifier.split("/", specifier.startsWith("@") ? 2 : 1).join("/");
}
