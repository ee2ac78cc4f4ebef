import { readFileSync } from "node:fs";
import { openDatabase } from "@failform/database";
import { sql } from "kysely";
import { expect, test } from "vitest";
import { run } from "../../../../e2e/support/executables.js";
import { eventually, login, startController } from "../support/controller.js";

const fixture = (name) => readFileSync(new URL(`../fixtures/${name}`, import.meta.url), "utf8");

export function storedFormatTests(emptyDatabase) {
  async function versionOne(...more) {
    const url = await emptyDatabase();
    const { db, close } = await openDatabase({ url, app: "fixture", migrations: [] });
    const statements = fixture("v1.sql")
      .split("\n")
      .filter((line) => line.endsWith(";"));
    for (const statement of [...statements, ...more]) await sql.raw(statement).execute(db);
    await close();
    return url;
  }

  test("a version 1 database opens whole, and what it left unfinished is ended", async () => {
    const { token, answers } = JSON.parse(fixture("v1.answers.json"));
    const { url, admin } = await startController(await versionOne(), { token });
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
    ["insert into failform_migrations values ('release-api', 99, '')", "has version 99", 1],
    ["update release_apps set scheduler = 'kubernetes'", "belongs to the kubernetes scheduler", 2],
  ])("after `%s` the server refuses to start", async (change, message, code) => {
    const { exitCode, stderr } = await run("release-api", [
      "--port",
      "0",
      "--database",
      await versionOne(change),
    ]);
    expect(stderr.replace(/\s+/g, " ")).toContain(message);
    expect(exitCode).toBe(code);
  });
}
