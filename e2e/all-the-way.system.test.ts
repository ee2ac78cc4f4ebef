import { delimiter, join } from "node:path";
import { startCluster } from "@failform/test-support/cluster";
import { root, run, scratch, serve } from "@failform/test-support/executables";
import { freePort } from "@failform/test-support/free-port";
import { afterAll, beforeAll, expect, it } from "vitest";
import { startShop } from "./support/shop.js";

let lab = null;
beforeAll(async () => {
  lab = await startCluster();
});
afterAll(() => lab?.stop());

async function startInbox() {
  const { url } = await serve("failform", ["inbox", "--port", "0"]);
  const list = async (what) => (await (await fetch(`${url}/v1/${what}`)).json()).results;
  return { flags: ["--report", `${url}/v1/reports`, "--report-timeout", "60"], list };
}

const chainOf = (envelope) => (envelope ? [[envelope.name, envelope.phase], ...chainOf(envelope.cause)] : []);

it("carries a connector's cause through the agent and a workflow to the inbox, with each phase", async () => {
  const inbox = await startInbox();
  const env = { PATH: join(root, "node_modules/.bin") + delimiter + process.env.PATH };
  const args = ["examples/all-the-way/workflow.yaml", "--allow-exec", "--json", ...inbox.flags];
  const { error } = JSON.parse((await run("workflow-runner", args, { cwd: root, env })).stdout);

  expect(chainOf(error)).toEqual([
    ["ReleaseHeld", "HoldRelease"],
    ["States.TaskFailed", "CertifyBoard"],
    ["ProvisioningError", "provision"],
    ["MaasError", null],
  ]);
  // One report: the agent, as a child, leaves the reporting to its parent.
  const reports = await inbox.list("reports");
  expect(reports.map(({ data }) => chainOf(data))).toEqual([chainOf(error)]);
  expect(await inbox.list("causes")).toMatchObject([
    { name: "MaasError", message: expect.stringContaining("jammy-sever") },
  ]);
});

it("shows a registry that is down as one cause across apps and runtimes, and a database as another", async () => {
  const inbox = await startInbox();
  const registry = `localhost:${await freePort()}`;
  const workflow = (image) =>
    JSON.stringify({
      StartAt: "Run",
      States: { Run: { Type: "Task", Resource: `docker://${registry}/${image}`, End: true } },
    });
  const cwd = scratch({ "report.json": workflow("report:1"), "backup.json": workflow("team/backup:2") });
  const env = { KUBECONFIG: lab.kubeconfig };

  await run("workflow-runner", ["report.json", ...inbox.flags, "--kubernetes", "-o", "grace=1"], {
    cwd,
    env,
  });
  const store = [`root=${cwd}/root`, `runroot=${scratch()}`, `tmpdir=${cwd}/tmp`, "storage-driver=vfs"];
  const podman = await run("workflow-runner", ["backup.json", ...inbox.flags, "--podman", "-o", ...store], {
    cwd,
  });
  expect(podman.stderr, "this needs podman: run `npm run setup:system`").toContain("ErrImagePull");
  const flags = ["--scheduler", "kubernetes", "--grace", "1", ...inbox.flags];
  const { admin, child } = await startShop(`sqlite:${cwd}/releases.db`, { flags, env });
  expect((await admin.post("apps/shop/builds", { image: `${registry}/shop:3` })).status).toBe(400);
  child.kill();
  await child;
  const database = await freePort();
  await run("release-api", ["--database", `postgres://app@127.0.0.1:${database}/releases`, ...inbox.flags]);

  const causes = await inbox.list("causes");
  expect(causes.toSorted((a, b) => b.count - a.count)).toMatchObject([
    {
      name: "RegistryUnreachable",
      message: `registry ${registry} refused the connection`,
      count: 3,
      sources: [
        { name: "workflow-runner", count: 2 },
        { name: "release-api", count: 1 },
      ],
    },
    { message: expect.stringContaining(`:${database}`), count: 1 },
  ]);
});
