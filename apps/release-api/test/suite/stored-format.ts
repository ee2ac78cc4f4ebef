import { login } from "@failform/test-support/deis-client";
import { expect, test } from "vitest";
import { eventually, runOn } from "../support/controller.js";
import { fixture, loadFixture } from "../support/database.js";
import { startInProcess } from "../support/in-process.js";

export function storedFormatTests(emptyDatabase) {
  test("a version 1 database opens whole, and what it left unfinished is ended", async () => {
    const { token, answers } = JSON.parse(fixture("v1.answers.json"));
    const { url, admin } = await startInProcess(await loadFixture(await emptyDatabase(), "v1.sql"), {
      token,
    });
    for (const [path, answer] of Object.entries(answers))
      expect(await admin.get(path), path).toMatchObject(answer);
    expect((await (await login(url, "guest")).get("apps")).results).toMatchObject([{ id: "shop" }]);
    await eventually(async () => {
      expect(await admin.pods()).toMatchObject([{ release: "v5", state: "up" }]);
      expect((await admin.get("apps/wiki")).structure).toEqual({ web: 2 });
      expect((await admin.releases("blog"))[0].exception).toContain(
        "the server died 4 times during this rollout",
      );
    });
    expect(await admin.ok("POST", "apps/shop/releases/rollback")).toEqual({ version: 8 });
  });

  test.each([
    ["insert into failform_migrations values ('release-api', 99, '')", "DatabaseTooNew", "has version 99", 1],
    [
      "update release_apps set scheduler = 'kubernetes'",
      "InvalidUsage",
      "belongs to the kubernetes scheduler",
      2,
    ],
  ])("after `%s` the server refuses to start", async (change, name, message, code) => {
    const database = await loadFixture(await emptyDatabase(), "v1.sql", change);
    const { exitCode, stdout } = await runOn(database, ["--json"]);
    expect(JSON.parse(stdout).error).toMatchObject({ name, message: expect.stringContaining(message) });
    expect(exitCode).toBe(code);
  });
}
