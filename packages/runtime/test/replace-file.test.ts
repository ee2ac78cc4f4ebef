import { mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "@failform/test-support/executables";
import { describe, expect, test } from "vitest";
import { replaceFile, replaceFileSync } from "../src/replace-file.js";

describe.each([
  ["replaceFile", replaceFile],
  ["replaceFileSync", async (...args) => replaceFileSync(...args)],
])("%s", (_, replace) => {
  test("replaces the file with one that only its owner can read", async () => {
    const folder = scratch({ state: "old" });
    await replace(join(folder, "state"), "new");
    expect(readFileSync(join(folder, "state"), "utf8")).toBe("new");
    expect([readdirSync(folder), statSync(join(folder, "state")).mode & 0o777]).toEqual([["state"], 0o600]);
  });

  test("does not write through a link that stands where the draft goes", async () => {
    const folder = scratch({ other: "kept" });
    symlinkSync("other", join(folder, "state.tmp"));
    await replace(join(folder, "state"), "new");
    expect(readFileSync(join(folder, "other"), "utf8")).toBe("kept");
  });

  test("leaves no draft when it fails", async () => {
    const folder = scratch();
    mkdirSync(join(folder, "state"));
    await expect(replace(join(folder, "state"), "new")).rejects.toMatchObject({ code: "EISDIR" });
    expect(readdirSync(folder)).toEqual(["state"]);
  });
});

test("the old text stays when the new one breaks off", async () => {
  const path = join(scratch({ state: "old" }), "state");
  async function* broken() {
    yield "half";
    throw new Error("no more");
  }
  await expect(replaceFile(path, broken())).rejects.toThrow("no more");
  expect(readFileSync(path, "utf8")).toBe("old");
});
