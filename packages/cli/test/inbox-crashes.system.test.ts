import { join } from "node:path";
import { createInterface } from "node:readline";
import { root, run, scratch, serve } from "@failform/test-support/executables";
import { startPostgres } from "@failform/test-support/postgres";
import { deadUrl } from "@failform/test-support/receiver";
import { execa } from "execa";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";

const ROUNDS = 10;
const REPORTS_A_ROUND = 1000;

// It never closes its reporter, and never ends unless it is killed.
const SENDER = `
  import { createReporter } from "@failform/reporter";
  const [to, spoolDir, count] = process.argv.slice(1);
  const reporter = createReporter({ source: "sender", to: [to], spoolDir });
  setInterval(() => {}, 1000);
  const reports = Array.from({ length: count }, (_, n) => reporter.report("cause " + "abcdefg"[n % 7]));
  console.log(JSON.stringify(await Promise.all(reports)));`;

let postgres: Awaited<ReturnType<typeof startPostgres>>;
beforeAll(async () => {
  postgres = await startPostgres();
});
afterAll(() => postgres?.stop());

test.each([
  ["SQLite", () => `sqlite:${join(scratch(), "inbox.db")}`],
  ["PostgreSQL", () => postgres.createDatabase()],
])("10,000 reports arrive exactly once on %s, while both ends are killed", async (_name, newDatabase) => {
  const url = await deadUrl();
  const spoolDir = scratch();
  const flags = ["inbox", "--port", new URL(url).port, "--database", await newDatabase()];
  const request = (path) => fetch(url + path, { headers: { connection: "close" } });
  const get = async (path) => (await request(path)).json();
  const stored = async () => (await get("/v1/causes")).results.reduce((sum, { count }) => sum + count, 0);
  const kill = (child) => child.kill("SIGKILL") && child;
  const sent = [];

  // The sender starts during an outage, so the inbox is killed in the middle of taking a backlog.
  for (let round = 0; round < ROUNDS; round++) {
    const sender = execa(
      process.execPath,
      ["--input-type=module", "-e", SENDER, `${url}/v1/reports`, spoolDir, `${REPORTS_A_ROUND}`],
      { cwd: root, reject: false },
    );
    onTestFinished(() => void sender.kill("SIGKILL"));
    const printed = createInterface(sender.stdout)[Symbol.asyncIterator]().next();
    const inbox = await serve("failform", flags);

    await vi.waitFor(
      async () => expect(await (await request("/metrics")).text()).toMatch(/"accepted"} [1-9]/),
      { timeout: 90_000, interval: 5 },
    );
    if (round % 2 === 0) await kill(inbox.child);
    sent.push(...JSON.parse((await printed).value));
    await kill(sender);
    await kill(inbox.child);
  }

  await serve("failform", flags);
  expect(await stored()).toBeLessThan(sent.length);
  expect(await run("failform", ["flush", "--spool", spoolDir, "--report-timeout", "60s"])).toMatchObject({
    exitCode: 0,
  });

  const ids = [];
  for (let cursor = ""; cursor !== null; ) {
    const page = await get(`/v1/reports?limit=1000&cursor=${cursor}`);
    ids.push(...page.results.map(({ id }) => id));
    cursor = page.next;
  }
  expect(sent.filter((result) => result.stored)).toHaveLength(10_000);
  expect(ids.sort()).toEqual(sent.map(({ id }) => id).sort());
  expect(await stored()).toBe(10_000);
});
