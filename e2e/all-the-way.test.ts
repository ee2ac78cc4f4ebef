import { delimiter, join } from "node:path";
import { root, run } from "@failform/test-support/executables";
import { expect, it } from "vitest";
import { startInbox } from "./support/inbox.js";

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
