import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { scratch } from "../../../e2e/support/executables.js";
import { startPostgres } from "../../../e2e/support/postgres.js";
import { runSuiteOn } from "./suite/index.js";
import { eventually, startShop } from "./support/controller.js";
import { PATIENT, tracked } from "./support/processes.js";

let postgres: Awaited<ReturnType<typeof startPostgres>>;
beforeAll(async () => {
  postgres = await startPostgres();
});
afterAll(() => postgres?.stop());

runSuiteOn(() => postgres.createDatabase());

test("a release that fails while the database is down still gets its reason", async () => {
  const { url, admin, output } = await startShop(await postgres.createDatabase(), { settle: PATIENT });
  const [gate, marker] = [join(scratch(), "gate"), tracked()];
  const web = `(${marker.command}) & until [ -e ${gate} ]; do sleep 0.1; done; echo "Error: out of luck"; exit 1`;
  const deploying = admin.post("apps/shop/builds", { image: "shop:1", procfile: { web } });
  await marker.started(1);

  await postgres.halt();
  try {
    writeFileSync(gate, "");
    expect(await admin.call("GET", "apps")).toMatchObject({
      status: 503,
      body: { detail: "the database is unavailable" },
    });
    expect((await fetch(`${url}/readiness`)).status).toBe(503);
    expect((await fetch(`${url}/healthz`)).status).toBe(200);
    // Long enough for the lease to run out.
    expect(await deploying).toMatchObject({
      status: 503,
      body: { detail: expect.stringContaining("is resumed") },
    });
  } finally {
    await postgres.resume();
  }
  await eventually(async () => expect((await admin.releases())[0].exception).toContain("out of luck"));
  expect(output().match(/the database is unavailable/g)).toHaveLength(1);
  expect(output()).not.toContain(new URL(postgres.url).password);
});
