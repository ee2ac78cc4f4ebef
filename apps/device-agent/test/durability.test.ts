import { cpSync, mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { filesOf } from "@failform/test-support/archive";
import { binOf } from "@failform/test-support/executables";
import { logOf } from "@failform/test-support/testflinger";
import { execa } from "execa";
import { expect, test } from "vitest";
import {
  completed,
  detailOf,
  EVERY_SECTION,
  failureOf,
  GATE,
  isRunning,
  namesOf,
  openLab,
  until,
} from "./support/lab.js";

const STATE = "results/failform/dut-1";

test("what a job sends while the server is down arrives in order, after a restart", async () => {
  const lab = await openLab({
    provision_command: GATE,
    test_command: "seq 30000; mkdir artifacts; echo 1 > artifacts/one; exit 2",
  });
  const job = lab.server.submit(EVERY_SECTION);
  const first = lab.start();
  await until(() =>
    expect([lab.has("waiting"), logOf(job, "provision")]).toEqual([
      true,
      expect.stringContaining("Starting"),
    ]),
  );
  await lab.server.stop();
  writeFileSync(lab.path("go"), "");
  await until(() => expect(first.output()).toContain(`job ${job.id} failed in test`));
  first.child.kill();
  expect(await first.child).toMatchObject({
    exitCode: 0,
    stderr: expect.stringContaining("ServerUnreachable"),
  });

  await lab.server.start();
  lab.start();
  await completed(job);
  expect(job.result.status).toEqual({ provision: 0, test: 2 });
  expect(logOf(job, "test")).toContain(Array.from({ length: 30_000 }, (_, index) => index + 1).join("\n"));
  expect([...new Set(job.output.map(({ fragment_number }) => fragment_number))]).toEqual([
    ...Array(job.output.at(-1).fragment_number + 1).keys(),
  ]);
  const posts = lab.server.posts.filter(({ path }) => path.includes(job.id));
  const lengths = posts.flatMap(({ body }) => body?.events?.length ?? []);
  expect([...new Set(lengths)]).toEqual([...job.events.keys()].map((index) => index + 1));
  expect(posts.slice(-3).map(({ kind }) => kind)).toEqual(["events", "artifact", "result"]);
  expect(await filesOf(job.artifact)).toEqual({
    "artifacts/one": "1\n",
    "artifacts/failure.json": expect.stringContaining("TestFailed"),
  });
  await until(() => expect(readdirSync(lab.path(STATE, "outbox"))).toEqual([]));
});

test("a phase that was queued during an outage does not overwrite a cancellation", async () => {
  const lab = await openLab({ provision_command: GATE, test_command: 'touch "$LAB/testing"; sleep 600' });
  const job = lab.server.submit(EVERY_SECTION);
  lab.start();
  await until(() => expect(lab.has("waiting")).toBe(true));
  lab.server.sabotage = () => 503;
  writeFileSync(lab.path("go"), "");
  await until(() => expect(lab.has("testing")).toBe(true));
  job.result.job_state = "cancelled";
  lab.server.sabotage = () => undefined;
  expect((await completed(job)).result.status).toEqual({ provision: 0, test: 247 });
});

test.each([502, 401])(
  "a webhook's %i and a refused archive do not hold back the result, and are kept",
  async (events) => {
    const lab = await openLab({ test_command: "exit 1" });
    const job = lab.server.submit(EVERY_SECTION);
    lab.server.sabotage = (_, path) => ({ events, artifact: 413 })[path.split("/").at(-1)];
    const agent = lab.serve();
    expect((await completed(job)).result.status).toEqual({ test: 1 });
    await until(() => expect(agent.output().match(/DeliveryRefused.*kept in/g)).toHaveLength(2));
    expect(readdirSync(lab.path(STATE, "outbox")).filter((name) => name.endsWith(".refused"))).toHaveLength(
      2,
    );
  },
);

test("after kill -9, the next start ends the job's processes, cleans up, and reports the job as interrupted", async () => {
  const lab = await openLab({
    provision_command: 'echo $$ > "$LAB/pid"; echo flashing; exec sleep 600',
    cleanup_command: "cat testflinger.json",
  });
  const job = lab.server.submit(EVERY_SECTION);
  const first = lab.start();
  await until(() => expect(logOf(job, "provision")).toContain("flashing"));
  expect(statSync(lab.path(STATE, "job.json")).mode & 0o077).toBe(0);
  first.child.kill("SIGKILL");
  await first.child;
  expect(isRunning(lab.read("pid"))).toBe(true);

  lab.start();
  await completed(job);
  expect(isRunning(lab.read("pid"))).toBe(false);
  expect(job.result.status).toEqual({ provision: 247, cleanup: 0 });
  expect(namesOf(job.events).slice(3).join(" ")).toBe(
    "provision_start provision_fail cleanup_start cleanup_success job_end",
  );
  expect(await failureOf(job)).toMatchObject({
    name: "JobInterrupted",
    phase: "provision",
    fault: "infrastructure",
  });
  expect(logOf(job, "cleanup")).toContain(job.id);
  await until(() => expect(lab.state()).toMatchObject({ state: "waiting", job_id: "" }));
});

test("SIGTERM in mid-job cleans up and delivers the result before the agent exits", async () => {
  const lab = await openLab({ test_command: GATE, cleanup_command: "true" });
  const job = lab.server.submit(EVERY_SECTION);
  const agent = lab.start();
  await until(() => expect(lab.has("waiting")).toBe(true));
  agent.child.kill();
  expect((await agent.child).exitCode).toBe(0);
  expect(job.result).toEqual({ job_state: "complete", status: { test: 247, cleanup: 0 } });
  expect(detailOf(job.events, "test_fail")).toBe(
    "JobInterrupted: the agent was stopped: it received SIGTERM",
  );
});

test("a job that empties its folder, or links its artifacts elsewhere, keeps its outcome", async () => {
  const lab = await openLab({ test_command: 'rm -rf ./*; ln -s "$LAB" artifacts; exit 5' });
  const job = lab.server.submit(EVERY_SECTION);
  lab.start();
  expect((await completed(job)).result.status).toEqual({ test: 5 });
  expect(Object.keys(await filesOf(job.artifact))).toEqual(["artifacts/failure.json"]);
});

test("no room for the archive loses the artifacts, and not the outcome", async () => {
  const fill = "mkdir artifacts; for n in 1 2 3 4 5 6; do head -c 50000 /dev/urandom > artifacts/$n; done";
  const lab = await openLab({ test_command: `${fill}; exit 5` });
  const job = lab.server.submit(EVERY_SECTION);
  const withSmallFiles = (name, args, options) =>
    execa("sh", ["-c", 'ulimit -f 200; exec "$@"', "sh", process.execPath, binOf(name), ...args], {
      ...options,
      reject: false,
    });
  lab.start([], withSmallFiles);
  expect((await completed(job)).result.status).toEqual({ test: 5 });
  expect(await failureOf(job)).toMatchObject({
    name: "TestFailed",
    suppressed: [{ name: "ArtifactsLost", cause: { code: "EFBIG" } }],
  });
});

test("the first version of the stored formats still opens", async () => {
  const lab = await openLab({ cleanup_command: "true" });
  cpSync(fileURLToPath(new URL("fixtures/state-v1", import.meta.url)), lab.path(STATE), { recursive: true });
  const job = lab.server.submit({});
  job.result.job_state = "provision";
  lab.server.jobs.set("7d4f2b1e-9c3a-4e5f-8a6b-0c1d2e3f4a5b", job);
  lab.start();
  await completed(job);
  expect(job.result.status).toEqual({ provision: 0, test: 247, cleanup: 0 });
  expect(logOf(job, "test")).toMatch(/^running the tests\n/);
  expect(job.serial).toMatchObject([{ log_data: "U-Boot\n" }]);
  expect((await failureOf(job)).name).toBe("JobInterrupted");
  const kinds = lab.server.posts
    .map(({ kind }) => kind)
    .filter((kind) => !["agent", "refresh"].includes(kind));
  expect(kinds.slice(0, 8)).toEqual([
    "log",
    "events",
    "result",
    "provision",
    "result",
    "log",
    "artifact",
    "events",
  ]);
  await until(() => expect(lab.state()).toMatchObject({ state: "maintenance", comment: "new cable" }));
});

test("a damaged file is set aside, and one from a later version is left alone", async () => {
  const lab = await openLab();
  mkdirSync(lab.path(STATE, "outbox"), { recursive: true });
  writeFileSync(lab.path(STATE, "outbox/0000000000.json"), '{"version": 1, "ki');
  writeFileSync(lab.path(STATE, "agent.json"), '{"version": 2}');
  expect(await lab.start().child).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("StateTooNew"),
  });
  writeFileSync(lab.path(STATE, "agent.json"), "");
  lab.start();
  await completed(lab.server.submit({}));
  expect([
    lab.has(`${STATE}/agent.json.damaged`),
    lab.has(`${STATE}/outbox/0000000000.json.damaged`),
  ]).toEqual([true, true]);
});
