// turbo skips a workspace's tests unless it, or a package that it lists, has changed. So they may use no other.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { root } from "@failform/test-support/executables";
import { expect, test } from "vitest";
import { workspaces } from "../scripts/workspaces.mjs";

const BY_PATH = /(?:from |import\(|new URL\()"(\.\.?\/[^"]*)"/g;
const BY_NAME = /(?:from |import |import\(|require\()"(@failform\/[\w-]+)/g;
const EXECUTABLE =
  /\b(?:run|serve|binOf)\(\s*"(failform|device-agent|node-daemon|release-api|workflow-runner)"/g;

function filesIn(folder) {
  return readdirSync(folder, { recursive: true })
    .filter((name) => /\.(ts|mjs)$/.test(name))
    .map((name) => join(folder, name))
    .map((path) => ({ path, text: readFileSync(path, "utf8") }));
}

const found = (text, pattern) => [...text.matchAll(pattern)].map(([, match]) => match);

/** The paths that a file names in workspaces other than `home`. */
function reachedFrom({ path, text }, home) {
  return found(text, BY_PATH)
    .map((target) => relative(root, join(dirname(path), target)))
    .filter((target) => /^(apps|packages|e2e)\//.test(target) && !`${target}/`.startsWith(`${home}/`));
}

const tested = workspaces().filter(({ manifest }) => manifest.scripts?.test);

test.each(tested)("the tests of $name use only what it lists", ({ folder, path, manifest }) => {
  const listed = { ...manifest.dependencies, ...manifest.devDependencies, [manifest.name]: "" };
  for (const file of filesIn(join(path, "test"))) {
    expect(reachedFrom(file, folder), file.path).toEqual([]);
    // These are never skipped.
    if (file.path.endsWith(".system.test.ts")) continue;
    const executables = found(file.text, EXECUTABLE).map(
      (name) => `@failform/${name.replace("failform", "cli")}`,
    );
    const unlisted = [...found(file.text, BY_NAME), ...executables].filter((name) => !(name in listed));
    expect(unlisted, file.path).toEqual([]);
  }
});

test("every workspace that has tests has a script that runs them", () => {
  const withTests = workspaces().filter(({ path }) => readdirSync(path).includes("test"));
  expect(withTests.map(({ name }) => name)).toEqual(tested.map(({ name }) => name));
});

test("e2e/ reaches into no workspace's folders", () => {
  expect(filesIn(join(root, "e2e")).flatMap((file) => reachedFrom(file, "e2e"))).toEqual([]);
});
