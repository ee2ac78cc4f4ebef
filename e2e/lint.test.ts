import { join } from "node:path";
import { root, scratch } from "@failform/test-support/executables";
import { execa } from "execa";
import { expect, it } from "vitest";

const manifest = (name, ...uses) =>
  JSON.stringify({
    name: `@failform/${name}`,
    dependencies: Object.fromEntries(uses.map((used) => [`@failform/${used}`, "*"])),
  });

it("refuses an import from a later layer, another app, or around package.json", async () => {
  const tree = scratch({
    "packages/diagnose/package.json": manifest("diagnose", "exec"),
    "packages/diagnose/src/index.ts": 'import "../../exec/src/index.js";',
    "packages/exec/package.json": manifest("exec", "diagnose"),
    "packages/exec/src/index.ts": 'import "@failform/diagnose"; await import("@failform/inbox/page");',
    "apps/one/package.json": manifest("one", "exec", "two"),
    "apps/one/src/cli.ts": 'import "node:fs";',
    "apps/two/package.json": manifest("two"),
    "apps/two/src/cli.ts": "",
  });
  const result = await execa(process.execPath, [join(root, "scripts/lint/main.mjs"), tree], {
    reject: false,
  });
  expect(result.exitCode).toBe(1);
  expect(result.stderr.split("\n")).toEqual([
    "packages/diagnose may not depend on @failform/exec",
    "packages/diagnose/src/index.ts imports ../exec/src/index.ts, outside its workspace",
    "packages/exec/src/index.ts imports @failform/inbox/page, which its package.json does not list",
    "apps/one may not depend on @failform/two",
  ]);
});
