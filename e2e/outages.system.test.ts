// Real servers are stopped under our apps and under ordinary clients.
import { once } from "node:events";
import { toEnvelope } from "@failform/error-envelope";
import { createReporter } from "@failform/reporter";
import { startCluster } from "@failform/test-support/cluster";
import { run, scratch } from "@failform/test-support/executables";
import { startPostgres } from "@failform/test-support/postgres";
import { eventually, startReceiver } from "@failform/test-support/receiver";
import pg from "pg";
import { expect, it, onTestFinished } from "vitest";
import { startInbox } from "./support/inbox.js";
import { startShop } from "./support/shop.js";

const task = (Resource) =>
  JSON.stringify({ StartAt: "Run", States: { Run: { Type: "Task", Resource, End: true } } });

/** An inbox with a webhook. `wrap` runs an ordinary client under `failform run`, as a source of its own. */
async function startOnCall() {
  const chat = await startReceiver();
  const inbox = await startInbox(["--webhook", chat.url]);
  const wrap = (source, command, options) =>
    run("failform", ["run", "--source", source, ...inbox.flags, "--", ...command], options);

  /** The only cause, once all of these have reported it, and the calls that were made. */
  async function outcome(sources) {
    const causes = await eventually(async () => {
      const all = await inbox.list("causes");
      const heard = new Set(all.flatMap((cause) => cause.sources.map(({ name }) => name)));
      expect([...heard].sort()).toEqual(sources.toSorted());
      return all;
    });
    await eventually(async () =>
      expect(await (await fetch(`${inbox.url}/metrics`)).text()).toContain("pending_webhooks 0"),
    );
    return { causes, calls: chat.taken() };
  }
  return { inbox, wrap, outcome };
}

it("makes one cause and one call of a PostgreSQL that stops", async () => {
  const postgres = await startPostgres();
  onTestFinished(() => postgres.stop());
  const { inbox, wrap, outcome } = await startOnCall();
  const url = await postgres.createDatabase();
  const { port } = new URL(url);
  const { admin } = await startShop(url, {
    flags: inbox.flags,
    env: { FAILFORM_ENCRYPTION_KEY: "ab".repeat(32) },
  });
  const reporter = createReporter({
    source: "billing",
    to: [`${inbox.url}/v1/reports`],
    spoolDir: scratch(),
  });
  const pool = new pg.Pool({ connectionString: url, idleTimeoutMillis: 0 }).on("error", () => {});
  // Its idle connection is cut, in words that name no server.
  const idleCut = once(pool, "error");
  onTestFinished(() => pool.end());

  // This one is cut off in the middle of a query. The others find the server gone.
  const cutOff = wrap("psql-running", ["psql", url, "-c", "select pg_sleep(600)"]);
  const sleepers = "select 1 from pg_stat_activity where wait_event = 'PgSleep'";
  await eventually(async () => expect((await pool.query(sleepers)).rowCount).toBe(1));
  await postgres.halt();
  expect((await cutOff).stderr).toContain("terminating connection due to administrator command");

  expect((await admin.call("GET", "apps")).status).toBe(503);
  const cwd = scratch({
    "backup.json": task(`exec://pg_dump -h localhost -p ${port} shop`),
    "job.yaml": "job_queue: lab\nprovision_data: {distro: noble}",
    "agent.yaml": `agent_id: a\nprovision_command: psql -h 127.0.0.1 -p ${port} -c 'select 1'`,
  });
  const python = `import asyncio; asyncio.run(asyncio.open_connection("127.0.0.1", ${port}))`;
  await Promise.all([
    run("workflow-runner", ["backup.json", "--allow-exec", ...inbox.flags], { cwd }),
    run("device-agent", ["run", "job.yaml", "-c", "agent.yaml", ...inbox.flags], { cwd }),
    run("failform", ["inbox", "--database", url, "--source", "second-inbox", ...inbox.flags]),
    wrap("python", ["python3", "-c", python]),
    wrap("curl", ["curl", "-sS", "--noproxy", "*", `localhost:${port}`]),
  ]);
  await reporter.report((await idleCut)[0]);
  await reporter.report(await pool.query("select 1").catch((error) => error));
  await reporter.close({ timeoutMs: 45_000 });
  // A sender that is not ours, and has recognised nothing.
  const thrown = await new pg.Client(url.replace("127.0.0.1", "localhost")).connect().catch(toEnvelope);
  await fetch(`${inbox.url}/v1/reports?source=foreign`, { method: "POST", body: JSON.stringify(thrown) });

  const ours = ["release-api", "workflow-runner", "device-agent", "second-inbox", "billing"];
  const { causes, calls } = await outcome([...ours, "psql-running", "python", "curl", "foreign"]);
  expect(causes).toMatchObject([{ grouping: { what: "server down", where: [`localhost:${port}`] } }]);
  expect(calls).toMatchObject([{ event: "cause.opened", cause: { fingerprint: causes[0].fingerprint } }]);
});

it("makes one cause and one call of a registry that stops", async () => {
  const lab = await startCluster();
  onTestFinished(() => lab.stop());
  const { inbox, wrap, outcome } = await startOnCall();
  const { env, runPrefix } = lab;
  const [report, shop] = [await lab.push("report:1", ["true"]), await lab.push("shop:3", ["sleep", "inf"])];
  const cwd = scratch({ "report.json": task(`docker://${report}`) });
  const flags = ["--scheduler", "kubernetes", "--grace", "1", ...inbox.flags];
  const { admin } = await startShop(`sqlite:${cwd}/releases.db`, { flags, env });
  const inspect = [...runPrefix, "skopeo", "inspect", "--tls-verify=false", `docker://${shop}`];
  expect((await wrap("skopeo", inspect, { env })).exitCode).toBe(0);

  await lab.stopRegistry();
  await lab.kubectl(["create", "deployment", "cart", "--image", "localhost:5000/cart:2"]);
  const store = [
    "--root",
    `${cwd}/root`,
    "--runroot",
    scratch(),
    "--tmpdir",
    `${cwd}/tmp`,
    "--storage-driver",
    "vfs",
  ];
  const [deploy] = await Promise.all([
    admin.post("apps/shop/builds", { image: shop }),
    run("workflow-runner", ["report.json", ...inbox.flags, "--kubernetes", "-o", "grace=1"], { cwd, env }),
    run("failform", ["kube", "wait", "deploy/cart", "--grace", "1", ...inbox.flags], { env }),
    wrap("skopeo", inspect, { env }),
    wrap("podman", [...runPrefix, "podman", ...store, "pull", "--tls-verify=false", report], { env }),
    wrap("curl", [...runPrefix, "curl", "-sS", "--noproxy", "*", "http://127.0.0.1:5000/v2/"], { env }),
  ]);
  expect(deploy.status).toBe(400);

  const { causes, calls } = await outcome([
    "release-api",
    "workflow-runner",
    "failform",
    "skopeo",
    "podman",
    "curl",
  ]);
  expect(causes).toMatchObject([{ count: 6, grouping: { what: "server down", where: ["localhost:5000"] } }]);
  expect(calls).toMatchObject([{ event: "cause.opened", cause: { fingerprint: causes[0].fingerprint } }]);
});
