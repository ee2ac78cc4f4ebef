import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { type Envelope, Failure } from "@failform/error-envelope";
import { z } from "zod";
import { maskSecret } from "../../job/log.js";
import { signalNumber } from "../../job/phases.js";
import { attempt } from "../commands.js";
import type { StageContext } from "../context.js";
import { readDevice, readOptions, script, testDataSchema } from "../settings.js";

export interface TestsFailed {
  error: Envelope;
  exitCode: number;
}

const SCRIPT = "tf_cmd_script";

const deviceSchema = z.object({
  agent_name: z.string().default(""),
  reboot_script: script,
  env: z.record(z.string(), z.union([z.string(), z.number(), z.boolean(), z.null()])).nullish(),
});

/** Runs the job's `test_cmds` on this host, where the device's `env` tells them how to reach it. */
export async function runTests(context: StageContext): Promise<TestsFailed | undefined> {
  const device = readDevice(context.device, deviceSchema);
  const { test_cmds: commands, secrets } = readOptions(context.job, "test_data", testDataSchema);
  if (commands === undefined)
    throw new Failure("InvalidJob", "test_data.test_cmds is required", { fault: "user" });
  const path = join(context.folder, SCRIPT);
  await rm(path, { force: true });
  await writeFile(path, commands.startsWith("#!") ? commands : `#!/bin/bash\n${commands}`, { mode: 0o775 });
  const labs = Object.entries(device.env ?? {}).map(([name, value]) => [name, String(value ?? "")]);
  const env = { AGENT_NAME: device.agent_name, REBOOT_SCRIPT: device.reboot_script.join(";") };
  const { error, exitCode, signal } = await attempt(context, [path], {
    label: "the test script",
    phase: "test",
    env: { ...Object.fromEntries(labs), ...env, ...secrets },
    // The agent sets the deadlines of a test.
    timeoutMs: undefined,
    mergeOutput: true,
    secrets: Object.values(secrets),
    mask: maskSecret,
    onOutput: (text) => new Promise((written) => context.output.write(text, written)),
  });
  if (!error) return undefined;
  return {
    error: { ...error, name: "TestFailed", fault: "user" },
    exitCode: exitCode || (signal ? 128 + signalNumber(signal) : 126),
  };
}
