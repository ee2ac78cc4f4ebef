import { existsSync } from "node:fs";
import { binOf } from "@failform/test-support/executables";
import { logOf } from "@failform/test-support/testflinger";
import { describe, expect, test } from "vitest";
import { awaitRelease } from "../src/serve/allocation.js";
import { completed, failureOf, GATE, namesOf, openLab, raises, startJob, until } from "./support/lab.js";

const connector = (stage) =>
  `echo 'device_ip: 192.0.2.7' > device.yaml; "${process.execPath}" "${binOf("device-agent")}" connector noprovision ${stage} -c device.yaml testflinger.json --report "file:$LAB/reports"`;
const STOCK = "DefaultDevice.allocate() takes 1 positional argument but 2 were given";

/** With `isWatched` it is the executable, whose output and reports can be read. */
async function start(settings, fields, isWatched = false) {
  const lab = await openLab(settings);
  const parent = lab.server.submit({ job_queue: "multi" });
  parent.result.job_state = "test";
  const job = lab.server.submit({ parent_job_id: parent.id, ...fields });
  const agent = isWatched ? lab.start(["--json", "--report", `file:${lab.path("reports")}`]) : lab.serve();
  return { lab, parent, job, agent };
}

async function allocated(allocate_command, fields = {}, isWatched = false) {
  const settings = { allocate_command, reserve_command: "false" };
  const started = await start(settings, { allocate_data: { allocate: true }, ...fields }, isWatched);
  await until(() => expect(started.job.result.job_state).toBe("allocated"));
  return started;
}

async function expectNoFailure({ lab, job, agent }) {
  await completed(job);
  agent.child.kill();
  await agent.child;
  expect(namesOf(job.events).filter((name) => /fail|cancel/.test(name))).toEqual([]);
  expect(job.events.at(-1).detail).toBe("normal_exit");
  expect(agent.output()).toContain('{"status":"succeeded","error":null');
  expect(job.output.map(({ log_data }) => log_data).join("")).not.toMatch(/failed|Interrupted|Cancelled/);
  expect([job.artifact, lab.has("reports") ? lab.read("reports") : ""]).toEqual([undefined, ""]);
}

describe("an allocated device", () => {
  test.each([
    ["our connector", connector("allocate"), 0],
    ["Testflinger's connector", raises("allocate", "TypeError", STOCK), 1],
  ])("is given back by cancelling its job, which is no failure, with %s", async (_, command, allocate) => {
    const started = await allocated(command, { reserve_data: { timeout: 600 } }, true);
    started.lab.server.cancel(started.job);
    await expectNoFailure(started);
    expect(started.job.result.status).toEqual({ allocate });
  });

  test("is kept until its parent job ends, whatever the command's exit", async () => {
    const { job, parent } = await allocated(
      `echo '{"device_info": {"device_ip": "192.0.2.7"}}' > device-info.json; exit 1`,
    );
    expect(job.result.device_info).toEqual({ device_ip: "192.0.2.7" });
    expect(namesOf(job.events).at(-1)).toBe("allocate_start");
    parent.result.job_state = "completed";
    expect((await failureOf(await completed(job))).name).toBe("AllocateFailed");
  });

  test("is a failure when it is cancelled before the device is ready", async () => {
    const { lab, job } = await start({ allocate_command: GATE }, { allocate_data: { allocate: true } });
    await until(() => expect([lab.has("waiting"), job.result.job_state]).toEqual([true, "allocate"]));
    lab.server.cancel(job);
    expect(await failureOf(await completed(job))).toMatchObject({ name: "JobCancelled", phase: "allocate" });
  });

  test("is not kept past its global timeout without a parent", async () => {
    const fields = { allocate_data: { allocate: true }, global_timeout: 2, parent_job_id: undefined };
    const { job } = await start({ allocate_command: "true" }, fields);
    expect(await failureOf(await completed(job))).toMatchObject({
      name: "AllocationTimeout",
      phase: "allocate",
    });
  });

  async function hold(stateOnDay) {
    const DAY = 86_400_000;
    let now = 0;
    const failure = await awaitRelease({
      id: "child",
      parentId: "parent",
      readState: async (id) => (id === "child" ? "allocated" : stateOnDay(now / DAY)),
      seconds: 60,
      pauseMs: DAY,
      signal: new AbortController().signal,
      clock: {
        now: () => now,
        async sleep(pause) {
          now += pause;
        },
      },
    });
    return [failure?.message, now / DAY];
  }

  test.each([
    ["reserved", () => "reserve"],
    ["testing", () => "test"],
    ["unknown to the server", () => undefined],
    ["withheld", () => Promise.reject(new Error("403"))],
  ])("outlasts its own timeout while its parent is %s", async (_, state) => {
    expect(await hold((day) => (day < 14 ? state() : "complete"))).toEqual([undefined, 14]);
  });

  test("is given up 30 days after its parent last moved", async () => {
    expect(await hold((day) => (day < 5 ? "test" : "reserve"))).toEqual([
      expect.stringContaining("its parent job parent stayed in the state reserve"),
      35,
    ]);
  });
});

describe("a reservation", () => {
  const reserve_data = { timeout: 600 };

  async function reserved() {
    const started = await start({ reserve_command: connector("reserve") }, { reserve_data }, true);
    await until(() => expect(logOf(started.job, "reserve")).toContain("SYSTEM RESERVED"));
    await until(() => expect(started.job.result.job_state).toBe("reserve"));
    return started;
  }

  test("is given back by cancelling, which is no failure", async () => {
    const started = await reserved();
    started.lab.server.cancel(started.job);
    await expectNoFailure(started);
    expect(started.job.result.status).toEqual({ reserve: 0 });
  });

  test("that the agent's own stop cuts short is a failure", async () => {
    const { job, agent } = await reserved();
    agent.child.kill();
    expect(await failureOf(await completed(job))).toMatchObject({ name: "JobInterrupted", phase: "reserve" });
  });

  test("is given back by a signal to `run`, which exits 0", async () => {
    const running = startJob({ reserve_command: GATE }, { reserve_data });
    await until(() => expect(running.has("waiting")).toBe(true));
    running.child.kill("SIGINT");
    const { exitCode, error, phases, folder } = await running;
    expect([exitCode, error, phases, existsSync(`${folder}/artifacts`)]).toEqual([
      0,
      null,
      { reserve: 0 },
      false,
    ]);
  });
});
