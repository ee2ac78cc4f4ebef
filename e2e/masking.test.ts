import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { render, toEnvelope } from "@failform/error-envelope";
import { Masker, sanitize, secretsIn } from "@failform/error-envelope/text";
import { runCommand } from "@failform/exec";
import { createReporter } from "@failform/reporter";
import { filesOf } from "@failform/test-support/archive";
import { run, scratch, serve } from "@failform/test-support/executables";
import { eventually, startReceiver } from "@failform/test-support/receiver";
import { logOf, REFRESH_TOKEN, Testflinger } from "@failform/test-support/testflinger";
import { describe, expect, onTestFinished, test } from "vitest";
import { KNOWN, lineOf, SHAPES, TRACES, VARIABLES } from "./support/secrets.js";
import { startShop } from "./support/shop.js";

const TESTFLINGERS_MASK = /\*\*[\da-f]{6}\*\*/g;
const secrets = secretsIn(VARIABLES);

test.each(Object.entries({ ...KNOWN, ...SHAPES }))("%s", (_, [printed, shown]) => {
  expect(sanitize(printed, secrets)).toBe(shown);
});

test.each(Object.entries(KNOWN))("%s, arriving a character at a time", (_, [printed, shown]) => {
  const stream = new Masker(secrets).stream();
  expect(Array.from(printed, (character) => stream(character)).join("") + stream("", true)).toBe(shown);
});

describe.each([
  ["known secrets", KNOWN],
  ["secrets by their shape", SHAPES],
])("%s", (_, cases) => {
  const { printed, shown } = lineOf(cases);
  const failing = () => {
    const cwd = scratch({ said: `${printed}\n` });
    return { cwd, command: `cat ${cwd}/said; exit 1`, read: (name) => readFileSync(join(cwd, name), "utf8") };
  };
  /** Each way out has the whole line, masked. */
  function expectMasked(ways) {
    for (const [way, value] of Object.entries(ways)) {
      const text = typeof value === "string" ? value : JSON.stringify(value);
      expect(text.replaceAll("\\", "").replace(TESTFLINGERS_MASK, "***"), way).toContain(shown);
      expect(text, way).not.toMatch(TRACES);
    }
  }
  // A command's own output loses only what is known to be secret.
  const ownOutput = (ways) => (cases === KNOWN ? ways : {});

  test("leave the libraries masked", async () => {
    const envelope = toEnvelope(new Error(printed), { secrets });
    const { error, output } = await runCommand("sh", ["-c", failing().command], { secrets });
    expectMasked({ envelope, rendered: render(envelope), error, ...ownOutput({ output }) });
  });

  test("reach every kind of destination masked", async () => {
    const { cwd, read } = failing();
    const receiver = await startReceiver();
    const to = [
      `file:${cwd}/reports`,
      `${receiver.url}/events`,
      `otlp+${receiver.url}/v1/logs`,
      `sentry+${receiver.url.replace("//", "//public0key@")}/1`,
    ];
    const reporter = createReporter({ source: "shop", to, secrets, spoolDir: join(cwd, "spool") });
    await reporter.report(new Error(printed));
    await reporter.close(40_000);
    expect(receiver.requests).toHaveLength(3);
    expectMasked({
      file: read("reports"),
      ...Object.fromEntries(receiver.requests.map(({ path, body }) => [path, body])),
    });
  });

  test("leave `failform run` masked", async () => {
    const { cwd, command, read } = failing();
    const env = { ...VARIABLES, FAILFORM_ERROR_FILE: "error" };
    const named = Object.keys(VARIABLES).flatMap((name) => ["--secret-env", name]);
    const [plain, json, asked] = await Promise.all(
      [["--report", `file:${cwd}/reports`], ["--json"], named].map((flags) =>
        run("failform", ["run", ...flags, "--", "sh", "-c", command], { cwd, env }),
      ),
    );
    expectMasked({
      terminal: plain.stderr,
      json: json.stdout,
      report: read("reports"),
      errorFile: read("error"),
      ...ownOutput({ output: asked.stdout }),
    });
  });

  test("leave the workflow runner masked", async () => {
    const { cwd, command, read } = failing();
    const States = {
      Say: { Type: "Task", Resource: "floe://log", Parameters: { Message: printed }, Next: "Fail" },
      Fail: { Type: "Task", Resource: `exec://sh -c '${command}'`, End: true },
    };
    const file = join(scratch({ "flow.json": JSON.stringify({ StartAt: "Say", States }) }), "flow.json");
    const flags = ["--allow-exec", "-e", JSON.stringify(VARIABLES), "--history", "history", "--json"];
    const { stdout, stderr } = await run(
      "workflow-runner",
      [file, ...flags, "--report", `file:${cwd}/reports`],
      {
        cwd,
        env: { FAILFORM_ERROR_FILE: "error" },
      },
    );
    expectMasked({
      log: stderr,
      json: stdout,
      floesCause: JSON.parse(stdout).output.Cause,
      history: read("history"),
      report: read("reports"),
      errorFile: read("error"),
    });
  });

  test("leave the device agent masked", async () => {
    const { cwd, command, read } = failing();
    const server = await new Testflinger().start();
    const config = {
      agent_id: "dut-1",
      server_address: `127.0.0.1:${server.port}`,
      job_queues: ["lab"],
      polling_interval: 0.1,
      execution_basedir: "run",
      logging_basedir: "logs",
      results_basedir: "results",
      test_command: `cp ${cwd}/said test-serial.log; ${command}`,
    };
    const home = scratch({
      conf: JSON.stringify(config),
      token: JSON.stringify({ refresh_token: REFRESH_TOKEN }),
    });
    const job = server.submit({ test_data: { secrets: VARIABLES } });
    const args = ["-c", "conf", "--token-file", "token", "--json", "--report", `file:${cwd}/reports`];
    const agent = run("device-agent", args, { cwd: home });
    onTestFinished(async () => {
      agent.kill();
      await agent;
      await server.stop();
      expect(server.violations).toEqual([]);
    });
    await eventually(() => expect(job.result.job_state).toBe("complete"));
    agent.kill();
    expectMasked({
      json: (await agent).stdout,
      artifact: JSON.parse((await filesOf(job.artifact))["artifacts/failure.json"]),
      report: read("reports"),
      ...ownOutput({ log: logOf(job, "test"), serialLog: job.serial }),
    });
    // These are cut short, so they show only that nothing leaks.
    for (const text of [
      JSON.stringify(job.events),
      readFileSync(join(home, "logs/testflinger-agent.log"), "utf8"),
    ]) {
      expect(text).toContain("**");
      expect(text).not.toMatch(TRACES);
    }
  });

  test("leave a device connector masked", async () => {
    const { command } = failing();
    const cwd = scratch({
      "device.json": JSON.stringify({ device_ip: "board", reboot_script: [command] }),
      "job.json": JSON.stringify({ provision_data: { [printed]: 1 }, test_data: { secrets: VARIABLES } }),
    });
    symlinkSync("/bin/false", join(cwd, "ssh"));
    const { stdout, stderr } = await run(
      "device-agent",
      ["connector", "noprovision", "provision", "--config", "device.json", "job.json", "--json"],
      { cwd, env: { PATH: `${cwd}:${process.env.PATH}` } },
    );
    expectMasked({ json: stdout, log: stderr });
    const native = readFileSync(join(cwd, "device-connector-error.json"), "utf8");
    expect(native).toContain("***");
    expect(native).not.toMatch(TRACES);
  });

  test("leave the release API masked", async () => {
    const { cwd, command, read } = failing();
    const flags = ["--report", `file:${cwd}/reports`];
    const { admin, child, output } = await startShop(`sqlite:${cwd}/releases.db`, { flags, settle: "30" });
    await admin.ok("POST", "apps/shop/config", { values: VARIABLES });
    const { body } = await admin.post("apps/shop/builds", { image: "shop:1", procfile: { web: command } });
    const [release] = await admin.releases();
    const logs = await admin.get("apps/shop/logs");
    child.kill();
    await child;
    expectMasked({ answer: body, release, logs, serverLog: output(), report: read("reports") });
  });

  if (cases !== SHAPES) return;

  test("leave `explain` and the inbox masked", async () => {
    const { cwd } = failing();
    const { url } = await serve("failform", ["inbox", "--port", "0"]);
    await fetch(`${url}/v1/reports`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ name: "Error", message: printed, cause: null, phase: null }),
    });
    expectMasked({
      explain: (await run("failform", ["explain", "said"], { cwd })).stdout,
      reports: await (await fetch(`${url}/v1/reports`)).text(),
      causes: await (await fetch(`${url}/v1/causes`)).text(),
    });
  });
});
