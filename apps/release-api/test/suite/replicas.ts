import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "@failform/test-support/executables";
import { expect, test } from "vitest";
import { eventually, startController, startShop } from "../support/controller.js";
import { ageLeases } from "../support/database.js";
import { shopInProcess, startInProcess } from "../support/in-process.js";
import { SLEEPER, tracked } from "../support/processes.js";

export function replicaTests(emptyDatabase) {
  test("two replicas never reuse or skip a version, and roll out one at a time", async () => {
    const database = await emptyDatabase();
    const { admin } = await shopInProcess(database);
    const replicas = [admin, (await startController(database, { token: admin.token })).admin];
    const burst = (count, prefix) =>
      Promise.all(
        Array.from({ length: count }, (_, n) =>
          replicas[n % 2].post("apps/shop/config", { values: { [prefix + n]: n } }),
        ),
      );
    expect((await burst(30, "A")).map(({ status }) => status)).toEqual(Array(30).fill(201));
    expect(Object.keys((await admin.get("apps/shop/config")).values)).toHaveLength(30);

    await admin.ok("POST", "apps/shop/builds", SLEEPER);
    const answers = await burst(20, "B");
    const releases = await admin.releases();
    expect(releases.map(({ version }) => version)).toEqual(Array.from({ length: 52 }, (_, n) => 52 - n));
    const won = answers.flatMap(({ status }, n) => (status === 201 ? `B${n}` : []));
    expect(won.length).toBeGreaterThan(0);
    expect(answers.filter(({ status }) => status === 409)).toHaveLength(20 - won.length);
    expect(releases.filter(({ failed }) => failed)).toHaveLength(20 - won.length);
    expect(
      Object.keys((await admin.get("apps/shop/config")).values)
        .slice(30)
        .sort(),
    ).toEqual(won.sort());
    const rolledOut = releases.slice(0, 21).filter(({ failed }) => !failed);
    for (const [index, earlier] of rolledOut.slice(1).entries())
      expect(earlier.updated <= rolledOut[index].created).toBe(true);
  });

  test("after kill -9, a surviving replica finishes one rollout and fails another with its reason", async () => {
    const [database, gate, web] = [await emptyDatabase(), join(scratch(), "gate"), tracked()];
    const doomed = await startShop(database, { settle: "10m" });
    const { admin, changes } = await startInProcess(database, { token: doomed.admin.token, settle: 3000 });
    await admin.ok("POST", "apps", { id: "blog" });
    const crashing = `if [ -e ${gate} ]; then echo "Error: no such table: posts"; exit 1; fi; ${web.command}`;
    for (const [app, command] of Object.entries({ shop: web.command, blog: crashing }))
      doomed.admin.post(`apps/${app}/builds`, { image: app, procfile: { web: command } }).catch(() => {});
    await web.started(2);
    expect((await admin.post("apps/shop/config", { values: { A: "1" } })).status).toBe(409);
    writeFileSync(gate, "");
    doomed.child.kill("SIGKILL");
    await eventually(() => expect(web.alive()).toEqual([]));
    await ageLeases(database);

    await eventually(async () => {
      expect(await admin.get("apps/shop/releases/v2")).toMatchObject({ status: "succeeded" });
      expect((await admin.get("apps/blog/releases/v2")).exception).toContain("no such table: posts");
    });
    expect(web.alive()).toHaveLength(1);
    // Under the ids that the dead replica used, so that the inbox keeps each once.
    const resumed = await Promise.all(["shop", "blog"].map((app) => admin.get(`apps/${app}/releases/v2`)));
    expect(changes.map(({ id }) => id).sort()).toEqual(resumed.map(({ uuid }) => uuid).sort());
    await admin.ok("DELETE", "apps/blog");
  }, 120_000);
}
