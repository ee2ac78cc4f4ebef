import { writeFileSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { agentConfigSchema } from "../src/input/config.js";
import { openAgent } from "../src/serve/agent.js";
import { completed, detailOf, EVERY_SECTION, GATE, namesOf, openLab, raises, until } from "./support/lab.js";

/** Resolves once the agent has looked at its own state a few more times. */
async function aFewPolls({ server }) {
  let looks = 0;
  server.sabotage = (method, path) => void (method === "GET" && path.includes("/agents/data") && looks++);
  await until(() => expect(looks).toBeGreaterThan(2));
}

test("exit 46 takes the device offline with its reason, across a restart, until a person says otherwise", async () => {
  const lab = await openLab({
    provision_command: raises("provision", "RecoveryError", "PDU is dead", null, 46),
  });
  const [job, next] = [lab.server.submit(EVERY_SECTION), lab.server.submit({})];
  const first = lab.start();
  await completed(job);
  expect(detailOf(job.events, "recovery_fail")).toBe("RecoveryError: PDU is dead");
  expect(detailOf(job.events, "job_end")).toBe("recovery_fail");
  first.child.kill();
  await first.child;
  lab.start();
  await aFewPolls(lab);
  expect(lab.state()).toMatchObject({
    state: "offline",
    comment: expect.stringContaining(`${job.id}: RecoveryError: PDU is dead`),
  });
  expect(next.result.job_state).toBe("waiting");
  lab.setState("waiting");
  await completed(next);
});

test("exit 46 counts in cleanup, but not from the user's test script", async () => {
  const lab = await openLab({
    test_command: "touch tested; exit 46",
    cleanup_command: "test -e tested || exit 46",
  });
  const [tested, cleaned] = [lab.server.submit(EVERY_SECTION), lab.server.submit({})];
  lab.start();
  await completed(cleaned);
  expect([tested.result.status, namesOf(tested.events).includes("recovery_fail")]).toEqual([
    { test: 46, cleanup: 0 },
    false,
  ]);
  expect(namesOf(cleaned.events)).toContain("recovery_fail");
  expect(lab.state()).toMatchObject({
    state: "offline",
    comment: expect.stringContaining("RecoveryFailed: the cleanup command"),
  });
});

test("only infrastructure failures in a row take a device offline", async () => {
  const lab = await openLab({
    offline_after_failures: 2,
    provision_command: "exit 1",
    test_command: "exit 1",
  });
  const [broken, badJob] = [{ provision_data: { distro: "jammy" } }, { test_data: { test_cmds: "false" } }];
  const jobs = [broken, badJob, badJob, broken, broken, {}].map((job) => lab.server.submit(job));
  lab.start();
  await completed(jobs[4]);
  await aFewPolls(lab);
  expect(lab.state()).toMatchObject({
    state: "offline",
    comment: expect.stringContaining("2 infrastructure failures in a row"),
  });
  expect(jobs[5].result.job_state).toBe("waiting");
});

test.each(["offline", "maintenance"])(
  "%s, asked for in mid-job, is remembered, and wins over a restart",
  async (state) => {
    const lab = await openLab({ provision_command: GATE, test_command: "true" });
    const [job, next] = [lab.server.submit(EVERY_SECTION), lab.server.submit({})];
    const agent = lab.start();
    await until(() => expect(lab.has("waiting")).toBe(true));
    lab.setState(state, "new cable");
    agent.child.kill("SIGUSR1");
    writeFileSync(lab.path("go"), "");
    expect((await completed(job)).result.status).toEqual({ provision: 0, test: 0 });
    await aFewPolls(lab);
    expect([lab.state(), next.result.job_state]).toMatchObject([
      { state, comment: "new cable", job_id: "" },
      "waiting",
    ]);
    lab.setState("waiting");
    expect((await agent.child).exitCode).toBe(1);
  },
);

test("a restart waits for the job's end, and the next process comes back in service", async () => {
  const lab = await openLab({ provision_command: GATE });
  const [job, next] = [lab.server.submit(EVERY_SECTION), lab.server.submit({})];
  const agent = lab.start();
  await until(() => expect(lab.has("waiting")).toBe(true));
  lab.setState("restart");
  writeFileSync(lab.path("go"), "");
  expect((await agent.child).exitCode).toBe(1);
  expect([job.result.job_state, next.result.job_state, lab.state().state]).toEqual([
    "complete",
    "waiting",
    "offline",
  ]);
  lab.start();
  await completed(next);
});

test("SIGUSR1 restarts an agent whose server is down", async () => {
  const lab = await openLab();
  lab.server.sabotage = () => 503;
  const agent = lab.start();
  await until(() => expect(agent.output()).toContain("answered 503"));
  agent.child.kill("SIGUSR1");
  expect((await agent.child).exitCode).toBe(1);
});

test("the state is posted again after a day, and when the server has forgotten the agent", async () => {
  const lab = await openLab();
  const config = agentConfigSchema.parse(JSON.parse(lab.read("agent.conf")));
  const { availability } = await openAgent(config, lab.path("token"), null);
  const statesPosted = async () => {
    await availability.settle(new AbortController().signal);
    return lab.server.posts.filter(({ body }) => body.state).length;
  };
  expect([await statesPosted(), await statesPosted()]).toEqual([1, 1]);
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 25 * 3_600_000 });
  onTestFinished(() => void vi.useRealTimers());
  expect([await statesPosted(), await statesPosted()]).toEqual([2, 2]);
  lab.server.agents.clear();
  expect([await statesPosted(), lab.state().queues]).toEqual([3, ["lab"]]);
});
