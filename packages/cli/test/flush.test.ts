import { join } from "node:path";
import { createReporter } from "@failform/reporter";
import { expect, test } from "vitest";
import { run, scratch } from "../../../e2e/support/executables.js";
import { startReceiver } from "../../../e2e/support/receiver.js";

async function spooled(to) {
  const XDG_STATE_HOME = scratch();
  const reporter = createReporter({
    source: "billing",
    to,
    spoolDir: join(XDG_STATE_HOME, "failform/spool"),
  });
  await reporter.close();
  await Promise.all([reporter.report("a"), reporter.report("b")]);
  return (args, env) =>
    run("failform", ["flush", "--report-timeout", "45s", ...args], { env: { XDG_STATE_HOME, ...env } });
}

test("it fails while the token is wrong, loses and adds nothing, and then delivers", async () => {
  const receiver = await startReceiver(({ headers }) => ({
    status: headers.authorization === "Bearer right-token" ? 200 : 401,
  }));
  const flush = await spooled([receiver.url]);
  const refused = await flush(["--json"], { FAILFORM_REPORT: receiver.url });
  expect(refused.exitCode).toBe(1);
  expect(JSON.parse(refused.stdout)).toMatchObject({
    status: "failed",
    error: {
      name: "ReportsUndelivered",
      hint: expect.stringContaining("FAILFORM_REPORT_TOKEN"),
      details: { folder: expect.stringContaining("failform/spool/v1-") },
      cause: { code: "401" },
    },
    destinations: [{ destination: `${receiver.url}/`, delivered: 0, pending: 2, dropped: 0 }],
  });

  expect(await flush([], { FAILFORM_REPORT_TOKEN: "right-token" })).toMatchObject({
    exitCode: 0,
    stdout: `delivered 2 reports to ${receiver.url}/`,
  });
  expect(receiver.taken().map(({ data }) => data.message)).toEqual(["a", "b"]);
  expect(await flush([])).toMatchObject({ exitCode: 0, stdout: "nothing was waiting" });
});

test("a destination whose key was not stored has to be named", async () => {
  const receiver = await startReceiver();
  const dsn = `sentry+${receiver.url.replace("//", "//abcdef123456@")}/1`;
  const flush = await spooled([dsn]);
  expect(await flush([])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/2 reports undelivered to sentry\+http.*name it with --report/s),
  });
  expect(await flush(["--report", dsn])).toMatchObject({ exitCode: 0 });
  expect(receiver.requests).toHaveLength(2);
});

test("it fails when a destination refuses reports for good", async () => {
  const receiver = await startReceiver(() => ({ status: 400 }));
  const flush = await spooled([receiver.url]);
  expect(await flush([])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("ReportsDropped: dropped 2 reports"),
  });
});

test.each(["missing", "file", "file/below"])("--spool that names a %s path is bad input", async (name) => {
  const result = await run("failform", ["flush", "--spool", join(scratch({ file: "" }), name)]);
  expect(result).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("there is no spool folder at"),
  });
});

test("--spool one level off is not taken for an empty spool", async () => {
  const receiver = await startReceiver(() => ({ status: 401 }));
  const flush = await spooled([receiver.url]);
  const { folder } = JSON.parse((await flush(["--json"])).stdout).error.details;
  for (const path of [folder, join(folder, "../..")]) {
    const { exitCode, stdout } = await flush(["--json", "--spool", path]);
    expect([exitCode, JSON.parse(stdout).error.hint]).toEqual([2, `give --spool ${join(folder, "..")}`]);
  }
});
