import { join } from "node:path";
import { root, scratch } from "@failform/test-support/executables";
import { execa } from "execa";
import { expect, it } from "vitest";

const manifest = (name, ...uses) =>
  JSON.stringify({
    name: `@failform/${name}`,
    dependencies: Object.fromEntries(uses.map((used) => [`@failform/${used}`, "*"])),
  });

async function problemsIn(files) {
  const { exitCode, stderr } = await execa(
    process.execPath,
    [join(root, "scripts/lint/main.mjs"), scratch({ "packages/.keep": "", ...files })],
    { reject: false },
  );
  expect(exitCode).toBe(1);
  return stderr.split("\n");
}

it("refuses an import from a later layer, another app, or around package.json", async () => {
  const problems = await problemsIn({
    "packages/diagnose/package.json": manifest("diagnose", "exec"),
    "packages/diagnose/src/index.ts": 'import "../../exec/src/index.js";',
    "packages/exec/package.json": manifest("exec", "diagnose"),
    "packages/exec/src/index.ts": 'import "@failform/diagnose"; await import("@failform/inbox/page");',
    "apps/one/package.json": manifest("one", "exec", "two"),
    "apps/one/src/cli.ts": 'import "node:fs";',
    "apps/two/package.json": manifest("two"),
    "apps/two/src/cli.ts": "",
  });
  expect(problems).toEqual([
    "packages/diagnose may not depend on @failform/exec",
    "packages/diagnose/src/index.ts imports ../exec/src/index.ts, outside its workspace",
    "packages/exec/src/index.ts imports @failform/inbox/page, which its package.json does not list",
    "apps/one may not depend on @failform/two",
  ]);
});

it("refuses a circle between files or between folders, even of types", async () => {
  const problems = await problemsIn({
    "apps/one/package.json": manifest("one"),
    "apps/one/src/a/first.ts": 'import "../b/first.js";',
    "apps/one/src/b/second.ts": 'import "../a/second.js";',
    "apps/one/src/c/x.ts": 'import type { Y } from "./y.js";',
    "apps/one/src/c/y.ts": 'await import("./x.js");',
  });
  expect(problems).toEqual([
    "apps/one has an import circle through src/a: src/a/first.ts imports src/b/first.ts; src/b/second.ts imports src/a/second.ts",
    "apps/one has an import circle through src/c/x.ts: src/c/x.ts imports src/c/y.ts; src/c/y.ts imports src/c/x.ts",
  ]);
});

it("asks for the dependencies of the private files that a package reaches, and no others", async () => {
  const problems = await problemsIn({
    "packages/runtime/package.json": JSON.stringify({
      name: "@failform/runtime",
      private: true,
      exports: { "./*": "./src/*.ts" },
      dependencies: { used: "*", unused: "*" },
    }),
    "packages/runtime/src/outer.ts": 'import "./inner.js";',
    "packages/runtime/src/inner.ts": 'import "used";',
    "packages/runtime/src/other.ts": 'import "unused";',
    "apps/one/package.json": JSON.stringify({
      name: "@failform/one",
      devDependencies: { "@failform/runtime": "*" },
    }),
    "apps/one/src/cli.ts": 'import "@failform/runtime/outer";',
  });
  expect(problems).toEqual(["apps/one bundles code that needs used, so it must depend on it"]);
});

it("refuses a failure that goes around its table, a name that nothing gives, and a long pattern", async () => {
  const problems = await problemsIn({
    "apps/one/package.json": manifest("one"),
    "apps/one/src/failures/table.ts":
      'new FailureTable({ Given: { meaning: "" }, Forgotten: { meaning: "" } });',
    "apps/one/src/failures/from-task.ts": 'new Failure(task.name, "its own name is kept");',
    "apps/one/src/cli.ts": [
      'failures.error("Given", "");',
      'new Failure("Undeclared", "");',
      'show({ name: "Undeclared", message: "", cause: null, phase: null });',
      `text.match(/${"long|".repeat(30)}/);`,
    ].join("\n"),
  });
  expect(problems.map((problem) => problem.split(";")[0])).toEqual([
    "apps/one/src/cli.ts:2: `new Failure`",
    "apps/one/src/cli.ts:3: an envelope that is written out",
    "apps/one/src/failures/table.ts:1: nothing gives the name Forgotten",
    "apps/one/src/cli.ts:4: a pattern of over 150 characters",
  ]);
});
